/* Reads what /proc/PID/stat and statm would say of a process, straight from its task_struct.
 *
 * This runs at a refresh, so the values are current and a context switch pays nothing for them.
 * Linux 6.1 cannot look a task up by PID, so user space passes back the address that the switch
 * program saw. The task may have been freed since. Every read therefore goes through a helper that
 * cannot fault, and the result counts only if the address still holds that process afterwards. */
#pragma once

#include "counters/system/kernel/exec_exit.bpf.h"

/* NOLINTBEGIN(performance-no-int-to-ptr) */

struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __uint(max_entries, STATUS_BATCH);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(TaskStatus));
} statuses SEC(".maps");

VERIFIED_ALONE int read_memory_counter(uint32_t index, uint64_t memory, uint32_t which);
VERIFIED_ALONE int read_status(uint32_t index);

static __always_inline TaskStatus *status_at(uint32_t index) {
    return bpf_map_lookup_elem(&statuses, &index);
}

/* A per-CPU pointer plus a CPU's offset is the address of that CPU's copy. The kernel's table of
 * offsets has no symbol that we can rely on, so each CPU derives its own from a per-CPU map: it is
 * the address of this CPU's value, less the per-CPU pointer that the map holds. */
static __always_inline void find_per_cpu_offset(CpuState *state) {
    /* The verifier allows arithmetic on these pointers only once they have been through a map. */
    volatile uint64_t *number = &state->per_cpu_offset;
    *number = (uint64_t)&event_buffers;
    uint64_t pointer;
    bpf_core_read(&pointer, sizeof pointer, &((const struct bpf_array *)*number)->pptrs);
    *number = (uint64_t)buffer_of(0);
    *number -= pointer;
    state->has_per_cpu_offset = true;
}

/* Since Linux 6.2 each CPU holds back a part of the count. `stat` leaves those parts out. */
static __always_inline bool read_per_cpu_counter(const struct percpu_counter *counter,
                                                 int64_t *rough, int64_t *exact) {
    *rough = *exact = BPF_CORE_READ(counter, count);
    const uint64_t parts = (uint64_t)BPF_CORE_READ(counter, counters);
    for (uint32_t i = 0; i <= SUMMED_CPUS_MAX; i++) {
        const uint32_t cpu = i;
        const CpuState *state = bpf_map_lookup_elem(&cpus, &cpu);
        if (!state)
            return true;
        int32_t part;
        bpf_probe_read_kernel(&part, sizeof part, (const void *)(parts + state->per_cpu_offset));
        *exact += part * (int64_t)state->has_per_cpu_offset;
    }
    return false;
}

/* Adds one of the kernel's counts of resident pages to a status. Returns whether it could. */
int read_memory_counter(uint32_t index, uint64_t memory, uint32_t which) {
    TaskStatus *status = status_at(index);
    if (!status)
        return false;
    const struct mm_struct *current = (const void *)memory;
    const struct mm_struct___before_6_2 *old = (const void *)memory;
    int64_t rough = 0;
    int64_t exact = 0;
    if (bpf_core_field_exists(old->rss_stat.count)) {
        const char *counts = (const char *)__builtin_preserve_access_index(&old->rss_stat.count[0]);
        bpf_probe_read_kernel(&rough, sizeof rough, counts + which * sizeof rough);
        exact = rough;
    } else if (bpf_core_field_exists(current->rss_stat[0].counters)) {
        const char *counters = (const char *)__builtin_preserve_access_index(&current->rss_stat[0]);
        const void *counter =
            counters + (uint64_t)which * bpf_core_type_size(struct percpu_counter);
        if (!read_per_cpu_counter(counter, &rough, &exact))
            status->has_exact_pages = false;
    } else {
        return false;
    }
    status->rough_pages += rough > 0 ? (uint64_t)rough : 0;
    status->resident_pages += exact > 0 ? (uint64_t)exact : 0;
    status->shared_pages += exact > 0 && which != PAGES_ANONYMOUS ? (uint64_t)exact : 0;
    return true;
}

static __always_inline bool read_memory(TaskStatus *status, uint32_t index,
                                        const struct task_struct *task) {
    const struct mm_struct *memory = BPF_CORE_READ(task, mm);
    status->has_exact_pages = true;
    /* A kernel thread can borrow a process's memory, which /proc does not count as its own. */
    if (!memory || status->flags & TASK_IS_KERNEL_THREAD)
        return status->flags & TASK_IS_KERNEL_THREAD;
    status->virtual_pages = BPF_CORE_READ(memory, total_vm);
    /* An exec sets these one after another, and /proc may have been read in between. */
    const uint64_t addresses =
        BPF_CORE_READ(memory, start_code) + BPF_CORE_READ(memory, start_stack);
    status->exec_mark = (uint32_t)(addresses * 65599 + BPF_CORE_READ(task, self_exec_id));
    return read_memory_counter(index, (uint64_t)memory, PAGES_FILE) &&
           read_memory_counter(index, (uint64_t)memory, PAGES_ANONYMOUS) &&
           read_memory_counter(index, (uint64_t)memory, PAGES_SHARED) &&
           BPF_CORE_READ(task, mm) == memory;
}

static __always_inline bool read_scheduling(TaskStatus *status, const struct task_struct *task) {
    const struct task_struct___before_5_14 *old = (const void *)task;
    status->state = bpf_core_field_exists(task->__state) ? BPF_CORE_READ(task, __state)
                                                         : (uint32_t)BPF_CORE_READ(old, state);
    status->priority = (int16_t)(BPF_CORE_READ(task, prio) - PRIORITY_OF_REAL_TIME);
    status->nice = (int16_t)(BPF_CORE_READ(task, static_prio) - PRIORITY_OF_NICE_0);
    if (bpf_core_field_exists(task->thread_info.cpu))
        status->cpu = BPF_CORE_READ(task, thread_info.cpu);
    else if (bpf_core_field_exists(old->cpu))
        status->cpu = BPF_CORE_READ(old, cpu);
    else
        return false;
    return true;
}

static __always_inline void read_process(TaskStatus *status, const struct task_struct *task) {
    const struct signal_struct *signal = BPF_CORE_READ(task, signal);
    status->flags = BPF_CORE_READ(task, flags);
    status->ppid = (uint32_t)BPF_CORE_READ(task, real_parent, tgid);
    status->uid = BPF_CORE_READ(task, real_cred, euid.val);
    status->tty = terminal_of(signal);
    status->threads = (uint32_t)BPF_CORE_READ(signal, nr_threads);
    status->run_time =
        BPF_CORE_READ(signal, sum_sched_runtime) + BPF_CORE_READ(task, se.sum_exec_runtime);
    status->child_minor_faults = BPF_CORE_READ(signal, cmin_flt);
    status->child_user_time = BPF_CORE_READ(signal, cutime);
    status->child_system_time = BPF_CORE_READ(signal, cstime);
    status->ignores_children =
        (uint64_t)BPF_CORE_READ(task, sighand, action[CHILD_SIGNAL - 1].sa.sa_handler) ==
        SIGNAL_IGNORED;
    BPF_CORE_READ_INTO(&status->comm, task, comm);
}

/* A task that has been freed has an exit state, and a later one at its address has another start.
 */
static __always_inline bool is_living_leader(const TaskStatus *status,
                                             const struct task_struct *task) {
    return BPF_CORE_READ(task, group_leader) == task &&
           (uint32_t)BPF_CORE_READ(task, pid) == status->pid &&
           BPF_CORE_READ(task, start_boottime) == status->started &&
           BPF_CORE_READ(task, exit_state) == 0;
}

int read_status(uint32_t index) {
    TaskStatus *status = status_at(index);
    if (!status)
        return 0;
    const struct task_struct *task = (const void *)status->address;
    read_process(status, task);
    status->valid = read_scheduling(status, task) && read_memory(status, index, task) &&
                    is_living_leader(status, task);
    return 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */
