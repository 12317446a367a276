/* Records each exec and exit, since /proc cannot describe a process that has ended. */
#pragma once

#include "counters/system/kernel/maps.bpf.h"

enum { CGROUP_DEPTH_MAX = 12, CGROUP_NAME_SIZE = 128 };

typedef struct {
    ProcessEvent event;
    char overrun[CGROUP_NAME_SIZE];
} EventBuffer;

/* By ProcessEventKind. These are too large for the BPF stack. */
struct {
    __uint(type, MAP_PER_CPU_ARRAY);
    __uint(max_entries, 2);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(EventBuffer));
} event_buffers SEC(".maps");

VERIFIED_ALONE int add_cgroup_name(uint64_t node);

static __always_inline EventBuffer *buffer_of(uint32_t kind) {
    return bpf_map_lookup_elem(&event_buffers, &kind);
}

static __always_inline void submit(const struct task_struct *task, ProcessEventKind kind,
                                   const ProcessEvent *event) {
    const ProcessEventKey key = {task->group_leader->start_boottime, (uint32_t)task->tgid, kind};
    void *map = map_of(&process_events, 0);
    CpuState *state = this_cpu();
    if (map && bpf_map_update_elem(map, &key, event, UPDATE_ANY) != 0 && state)
        state->lost_events++;
}

SEC("tp_btf/sched_process_exec")
int pmutop_exec(const void *arguments) {
    (void)arguments;
    EventBuffer *buffer = buffer_of(PROCESS_EXEC);
    if (!buffer)
        return 0;
    ProcessEvent *event = &buffer->event;
    const struct task_struct *task = bpf_get_current_task_btf();
    const uint64_t start = task->mm->arg_start;
    uint64_t length = task->mm->arg_end - start;
    event->cut = length > EVENT_TEXT_SIZE;
    barrier_var(length);
    if (length > EVENT_TEXT_SIZE)
        length = EVENT_TEXT_SIZE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const long result = bpf_probe_read_user(event->text, (uint32_t)length, (const void *)start);
    event->length = result == 0 ? (uint16_t)length : 0;
    submit(task, PROCESS_EXEC, event);
    return 0;
}

int add_cgroup_name(uint64_t node) {
    EventBuffer *buffer = buffer_of(PROCESS_EXIT);
    if (!buffer)
        return 0;
    uint64_t used = buffer->event.length;
    barrier_var(used);
    if (used > EVENT_TEXT_SIZE)
        return 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *name = BPF_CORE_READ((const struct kernfs_node *)node, name);
    const long size = bpf_probe_read_kernel_str(buffer->event.text + used, CGROUP_NAME_SIZE, name);
    buffer->event.length += size > 0 && size < CGROUP_NAME_SIZE ? size : EVENT_TEXT_SIZE + 1;
    return 0;
}

static __always_inline const struct kernfs_node *parent_of(const struct kernfs_node *node) {
    const struct kernfs_node___renamed *renamed = (const void *)node;
    return bpf_core_field_exists(renamed->__parent) ? BPF_CORE_READ(renamed, __parent)
                                                    : BPF_CORE_READ(node, parent);
}

/* The cgroup in the unified hierarchy or, where that is not used, in the one that accounts for CPU
 * time. */
static __always_inline const struct cgroup *cgroup_of(const struct css_set *set) {
    const struct cgroup *unified = BPF_CORE_READ(set, dfl_cgrp);
    if (BPF_CORE_READ(unified, level) > 0 ||
        !bpf_core_enum_value_exists(enum cgroup_subsys_id, cpuacct_cgrp_id))
        return unified;
    const struct cgroup_subsys_state *account;
    struct cgroup_subsys_state *const *all = __builtin_preserve_access_index(&set->subsys[0]);
    bpf_probe_read_kernel(&account, sizeof(void *),
                          all + bpf_core_enum_value(enum cgroup_subsys_id, cpuacct_cgrp_id));
    return BPF_CORE_READ(account, cgroup);
}

static __always_inline void note_cgroup(ProcessEvent *event, const struct task_struct *task) {
    event->length = 0;
    event->in_parents_cgroup = event->cut = true;
    if (!bpf_core_field_exists(task->cgroups))
        return;
    event->in_parents_cgroup = task->cgroups == task->real_parent->cgroups;
    const struct cgroup *cgroup = cgroup_of(task->cgroups);
    const int depth = BPF_CORE_READ(cgroup, level);
    const struct kernfs_node *node = BPF_CORE_READ(cgroup, kn);
    for (int i = 0; i < CGROUP_DEPTH_MAX && i < depth; i++, node = parent_of(node))
        add_cgroup_name((uint64_t)node);
    event->cut = depth > CGROUP_DEPTH_MAX || event->length > EVENT_TEXT_SIZE;
}

/* As /proc/PID/stat encodes it. */
static __always_inline uint32_t terminal_of(const struct signal_struct *signal) {
    const struct tty_struct *tty = BPF_CORE_READ(signal, tty);
    if (!tty)
        return 0;
    const struct tty_driver *driver = BPF_CORE_READ(tty, driver);
    const uint32_t major = (uint32_t)BPF_CORE_READ(driver, major);
    const uint32_t minor =
        (uint32_t)(BPF_CORE_READ(driver, minor_start) + BPF_CORE_READ(tty, index));
    return major << 8 | (minor & 0xff) | (minor & ~0xffU) << 12;
}

SEC("tp_btf/sched_process_exit")
int pmutop_exit(const void *arguments) {
    (void)arguments;
    const struct task_struct *task = bpf_get_current_task_btf();
    EventBuffer *buffer = buffer_of(PROCESS_EXIT);
    if (!buffer || task->signal->live.counter != 0)
        return 0;
    ProcessEvent *event = &buffer->event;
    event->peak_pages = task->signal->maxrss;
    event->ppid = (uint32_t)task->real_parent->tgid;
    event->uid = task->real_cred->euid.val;
    event->tty = terminal_of(task->signal);
    event->priority = (int16_t)(task->prio - PRIORITY_OF_REAL_TIME);
    event->nice = (int16_t)(task->static_prio - PRIORITY_OF_NICE_0);
    event->kernel = task->flags & TASK_IS_KERNEL_THREAD;
    bpf_probe_read_kernel(event->comm, sizeof event->comm, task->group_leader->comm);
    note_cgroup(event, task);
    submit(task, PROCESS_EXIT, event);
    return 0;
}
