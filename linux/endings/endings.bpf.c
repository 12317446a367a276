/* Records how each process ends, and who sent the signal that ended it. */
#include "bpf/helpers.bpf.h"
#include "endings/ending_maps.h"

enum { MAP_LEAST_RECENTLY_USED = 9, SENDERS_MAX = 8192, GROUP_IS_EXITING = 4, SIGNAL_BITS = 0x7f };
enum { SENT_BY_KILL = 0, SENT_BY_SIGQUEUE = -1, SENT_BY_TKILL = -6 };
enum { INFO_FROM_CURRENT, INFO_FROM_KERNEL }; /* These stand in for a pointer to the siginfo. */

/* These are sent often, and end no process: SIGCHLD, SIGCONT, SIGURG and SIGWINCH. */
enum { HARMLESS_SIGNALS = 1 << 17 | 1 << 18 | 1 << 23 | 1 << 28 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct signal_struct___ending {
    unsigned flags;
    int group_exit_code;
    struct mm_struct *oom_mm;
};

struct task_struct___ending {
    int exit_code;
};

struct kernel_siginfo___ending {
    int si_code;
};
#pragma clang attribute pop

GROWING_MAP(endings, 1, EndingKey, EndingEvent);

/* The last sender of each signal to each process. */
struct {
    __uint(type, MAP_LEAST_RECENTLY_USED);
    __uint(max_entries, SENDERS_MAX);
    __uint(key_size, sizeof(EndingKey));
    __uint(value_size, sizeof(SignalSender));
} senders SEC(".maps");

/* NOLINTBEGIN(performance-no-int-to-ptr): a tracepoint's arguments are words. */
static __always_inline bool is_from_a_process(uint64_t info) {
    if (info <= INFO_FROM_KERNEL)
        return info == INFO_FROM_CURRENT;
    const int code = BPF_CORE_READ((const struct kernel_siginfo___ending *)info, si_code);
    return code == SENT_BY_KILL || code == SENT_BY_SIGQUEUE || code == SENT_BY_TKILL;
}

SEC("tp_btf/signal_generate")
int pmutop_signal(const uint64_t *arguments) {
    const uint32_t signal = (uint32_t)arguments[0];
    const struct task_struct *target = (const struct task_struct *)arguments[2];
    const struct task_struct *current = bpf_get_current_task_btf();
    if (signal < 32 && HARMLESS_SIGNALS >> signal & 1)
        return 0;
    const EndingKey key = {target->group_leader->start_boottime, (uint32_t)target->tgid, signal};
    if (!is_from_a_process(arguments[1]) || current->flags & TASK_IS_KERNEL_THREAD) {
        bpf_map_delete_elem(&senders, &key);
        return 0;
    }
    /* A process that catches a signal often sends it to itself again, and the first sender stands.
     */
    if (current->tgid == target->tgid)
        return 0;
    SignalSender sender = {.pid = (uint32_t)current->tgid};
    bpf_probe_read_kernel(sender.comm, sizeof sender.comm, current->group_leader->comm);
    bpf_map_update_elem(&senders, &key, &sender, UPDATE_ANY);
    return 0;
}
/* NOLINTEND(performance-no-int-to-ptr) */

SEC("tp_btf/sched_process_exit")
int pmutop_ending(const void *arguments) {
    (void)arguments;
    const struct task_struct *task = bpf_get_current_task_btf();
    if (task->signal->live.counter != 0)
        return 0;
    const struct signal_struct___ending *group = (const void *)task->signal;
    const struct task_struct___ending *leader = (const void *)task->group_leader;
    EndingEvent event = {.oom_victim = BPF_CORE_READ(group, oom_mm) != NULL};
    event.status = BPF_CORE_READ(group, flags) & GROUP_IS_EXITING
                       ? BPF_CORE_READ(group, group_exit_code)
                       : BPF_CORE_READ(leader, exit_code);
    bpf_probe_read_kernel(event.comm, sizeof event.comm, task->group_leader->comm);
    EndingKey key = {task->group_leader->start_boottime, (uint32_t)task->tgid,
                     (uint32_t)event.status & SIGNAL_BITS};
    const SignalSender *sender = bpf_map_lookup_elem(&senders, &key);
    if (sender)
        event.sender = *sender;
    key.signal = 0;
    void *map = map_of(&endings, 0);
    if (map)
        bpf_map_update_elem(map, &key, &event, UPDATE_ANY);
    return 0;
}
