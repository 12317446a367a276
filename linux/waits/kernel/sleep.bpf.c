/* Accounts for the time that threads sleep. A context switch notes when and why a thread goes to
 * sleep, and the wake-up adds the sleep to a sum for that reason and that waker. At each refresh an
 * iterator reports the sleeps that have not ended. It only observes. */
#include "waits/kernel/call.bpf.h"
#include "waits/kernel/interrupts.bpf.h"

#define SECOND 1000000000ULL

/* Where a thread sleeps. */
typedef struct {
    uint64_t object;
    uint16_t call;
    uint8_t class, reason;
} SleepPlace;

typedef struct {
    SleepPlace site;
    uint64_t switches; /* The thread's count of them as this sleep began; 0 once it has ended. */
    uint64_t began, counted_until;
    /* The last time at which it was known to be awake, and its time on run queues and CPUs by then.
     */
    uint64_t awake_at, awake_total, run_total;

    /* The run of wake-ups that had one waker and one reason, up to the last. */
    SleepPlace last;
    uint32_t last_waker, repeats;
    uint64_t longest;

    uint64_t condition; /* A futex that it has waited on with a value that no mutex has. */
    uint64_t asked_at;  /* When it last woke a server through a socket, */
    uint32_t asked;     /* and which. */
} Thread;

struct {
    __uint(type, MAP_TASK_STORAGE);
    __uint(map_flags, MAP_NO_PREALLOCATION);
    __type(key, int);
    __type(value, Thread);
} threads SEC(".maps");

struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, SleepControl);
} controls SEC(".maps");

GROWING_MAP(sleep_sums, SLEEP_SIDES, SleepKey, SleepSum);

static __always_inline SleepControl *the_control(void) {
    const uint32_t only = 0;
    SleepControl *control = bpf_map_lookup_elem(&controls, &only);
    return control && control->ready ? control : NULL;
}

static __always_inline Thread *thread_of(struct task_struct *task) {
    return bpf_task_storage_get(&threads, task, NULL, STORAGE_CREATE);
}

static __always_inline bool has_sleeping_state(const struct task_struct *task) {
    return sleep_fields(task)->__state & (STATE_S | STATE_D | STATE_STOPPED | STATE_PARKED);
}

static __always_inline bool is_asleep(const struct task_struct *task) {
    return has_sleeping_state(task) && !sleep_fields(task)->on_cpu;
}

static __always_inline uint64_t awake_total(const struct task_struct *task) {
    return task->se.sum_exec_runtime +
           (bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0);
}

static __always_inline void note_awake(Thread *thread, const struct task_struct *task,
                                       uint64_t now) {
    thread->awake_at = now;
    thread->awake_total = awake_total(task);
    thread->run_total = task->se.sum_exec_runtime;
}

static __always_inline SleepReason reason_of(struct task_struct *task, const Call *call,
                                             uint32_t mode) {
    const unsigned state = sleep_fields(task)->__state;
    const bool uninterruptible = (state & (STATE_D | STATE_IDLE)) == STATE_D;
    /* io_uring sets that flag while it waits for any kind of request, but not state D. */
    if (uninterruptible && BPF_CORE_READ_BITFIELD_PROBED(sleep_fields(task), in_iowait))
        return REASON_DISK;
    if (state & STATE_STOPPED)
        return REASON_SIGNAL;
    if (is_kernel_thread(task))
        return uninterruptible ? REASON_OTHER : REASON_WORK;
    return reason_of_call(call->class, call->arguments, mode, uninterruptible);
}

static __always_inline void begin_sleep(Thread *thread, struct task_struct *task,
                                        const SleepControl *control, uint64_t at, bool is_current) {
    const Call call = read_call(task, control);
    const int32_t descriptor = descriptor_of(&call, is_current);
    const uint32_t mode = call.class == CALL_EPOLL ? epoll_mode(file_of(task, call.arguments[0]))
                          : descriptor >= 0        ? mode_of(file_of(task, (uint32_t)descriptor))
                                                   : 0;
    SleepPlace site = {(uint64_t)(int64_t)descriptor, call.number, (uint8_t)call.class,
                       (uint8_t)reason_of(task, &call, mode)};
    if (call.class == CALL_FUTEX && site.reason != REASON_DISK && site.reason != REASON_SIGNAL) {
        site.object = call.arguments[0];
        if (is_current)
            site.reason = (uint8_t)reason_of_own_futex(&call, site.reason);
        /* Rust's condition variables sleep on a counter, which passes through a mutex's value. */
        if (site.reason == REASON_WORK && (uint32_t)call.arguments[2] < 2)
            thread->condition = site.object;
        else if (site.object == thread->condition)
            site.reason = REASON_WORK;
    }
    thread->site = site;
    thread->switches = task->nvcsw + task->nivcsw;
    thread->began = thread->counted_until = at;
}

/* For a task that is asleep. If its last switch was not seen, because the kernel did not report it
 * or this program was not yet loaded, the scheduler's accounts say when the sleep began. */
static __always_inline void catch_up(Thread *thread, struct task_struct *task,
                                     const SleepControl *control, uint64_t now) {
    if (thread->switches == task->nvcsw + task->nivcsw)
        return;
    const uint64_t began = thread->awake_at + awake_total(task) - thread->awake_total;
    begin_sleep(thread, task, control, thread->awake_at && began < now ? began : now, false);
}

static __always_inline SleepKey key_of(const Thread *thread, const struct task_struct *task,
                                       uint64_t now) {
    /* Idle pools of processes wait on semaphores too, and for much longer than for a lock. */
    const bool idle = thread->site.reason == REASON_SEMAPHORE && now > thread->began + SECOND;
    return (SleepKey){.object = thread->site.object,
                      .pid = (uint32_t)task->tgid,
                      .tid = (uint32_t)task->pid,
                      .call = thread->site.call,
                      .reason = idle ? REASON_WORK : thread->site.reason};
}

typedef struct {
    uint64_t preempted;
    struct task_struct *previous;
} SwitchOut;

SEC("tp_btf/sched_switch")
int on_sched_switch(const SwitchOut *arguments) {
    struct task_struct *task = arguments->previous;
    Interrupts *cpu = interrupts_here();
    if (cpu)
        *cpu = (Interrupts){0};
    if ((bool)(uint8_t)arguments->preempted || !has_sleeping_state(task))
        return 0;
    const SleepControl *control = the_control();
    Thread *thread = thread_of(task);
    if (control && thread)
        begin_sleep(thread, task, control, bpf_ktime_get_ns(), true);
    return 0;
}

/* The reason for a sleep on a socket that the current task ends by sending on `file`. */
static __always_inline SleepReason reason_of_message(Thread *sleeper, uint32_t sleeper_pid,
                                                     struct task_struct *waker,
                                                     const struct file *file) {
    const SocketEnd end = end_of_socket(file);
    if (end == END_CLIENT) {
        Thread *client = thread_of(waker);
        if (client) {
            client->asked = sleeper_pid;
            client->asked_at = bpf_ktime_get_ns();
        }
        return REASON_SOCKET_REQUEST;
    }
    /* A subscriber asks only once. But not every request finds the server asleep, so any recent one
     * counts. */
    const bool replies = end == END_SERVER && sleeper->asked == (uint32_t)waker->tgid &&
                         sleeper->began < sleeper->asked_at + SECOND;
    return replies ? REASON_SOCKET_REPLY : REASON_SOCKET_EMPTY;
}

/* The workers of a Rust pool often queue on a mutex, whose holder waits on a channel for a job. It
 * then releases the mutex as soon as it wakes. */
static __always_inline bool has_just_received(struct task_struct *waker) {
    enum { SOON_NANOSECONDS = 200000 };
    const Thread *thread = thread_of(waker);
    return thread && thread->site.reason == REASON_PARKED &&
           waker->se.sum_exec_runtime - thread->run_total < SOON_NANOSECONDS;
}

/* Names the current task as the waker, and lets what it is doing correct the reason. */
static __always_inline void blame_current(SleepKey *key, Thread *sleeper,
                                          const SleepControl *control) {
    struct task_struct *waker = bpf_get_current_task_btf();
    const Call call = read_call(waker, control);
    /* Not every interrupt has a tracepoint. But outside a system call, only an exit wakes anyone.
     */
    if (is_kernel_thread(waker) || (call.number == CALL_NONE && !(waker->flags & TASK_IS_EXITING)))
        return;
    const bool polls = call_is_poll(sleeper->site.class);
    const bool on_socket = key->reason == REASON_SOCKET_EMPTY;
    key->waker = (uint32_t)waker->tgid;
    if (key->reason == REASON_RUST_MUTEX && has_just_received(waker))
        key->reason = REASON_WORK;
    if (polls && call.class == CALL_SIGNAL_SEND)
        key->reason = REASON_SIGNAL;
    if (polls && call.class == CALL_CONNECT)
        key->reason = REASON_SOCKET_REQUEST;
    if (!(polls || on_socket) || (call.class != CALL_READ && call.class != CALL_WRITE))
        return;
    const struct file *file = file_of(waker, call.arguments[0]);
    const uint32_t type = mode_of(file) & MODE_TYPE;
    if (type == MODE_DEVICE) /* Such as a tap device, which passes on a remote peer's packet. */
        key->waker = 0;
    else if (type == MODE_SOCKET && call.class == CALL_WRITE)
        key->reason = (uint8_t)reason_of_message(sleeper, key->pid, waker, file);
    else if (polls)
        key->reason = type ? (uint8_t)reason_of_file(type, call.class == CALL_READ) : REASON_WORK;
}

static __always_inline void add_sleep(SleepControl *control, uint64_t side, const SleepKey *key,
                                      uint64_t nanoseconds) {
    const SleepSum nothing = {0};
    SleepSum *sum = find_or_add(map_of(&sleep_sums, side % SLEEP_SIDES), key, &nothing);
    if (!sum) {
        control->lost++;
        return;
    }
    if (sum->nanoseconds == 0 && key->waker)
        BPF_CORE_READ_INTO(&sum->waker_name, bpf_get_current_task_btf(), group_leader, comm);
    /* The kernel wakes a thread on one CPU at a time, so this need not be atomic. */
    sum->nanoseconds += nanoseconds;
}

static __always_inline void remember_wake(Thread *thread, const SleepKey *key, uint64_t length) {
    if (thread->last_waker != key->waker || thread->last.call != key->call ||
        thread->last.object != key->object)
        thread->repeats = thread->longest = 0;
    /* A reply or a request says more than the spurious wake-ups in between. */
    if (length >= thread->longest / 2)
        thread->last = (SleepPlace){key->object, key->call, thread->site.class, key->reason};
    thread->last_waker = key->waker;
    thread->repeats++;
    thread->longest = length > thread->longest ? length : thread->longest;
}

/* This runs in the waker's context. */
SEC("tp_btf/sched_waking")
int on_sched_waking(struct task_struct *const *arguments) {
    struct task_struct *task = arguments[0];
    SleepControl *control = the_control();
    const Interrupts *cpu = interrupts_here();
    Thread *thread = thread_of(task);
    if (!control || !cpu || !thread || !is_asleep(task))
        return 0;
    const uint64_t start = control->interval_start;
    const uint64_t now = bpf_ktime_get_ns();
    catch_up(thread, task, control, now);
    SleepKey key = key_of(thread, task, now);
    const WakeSource source = wake_source(cpu);
    if (source == WOKEN_BY_TASK && key.reason != REASON_DISK)
        blame_current(&key, thread, control);
    else if (source == WOKEN_BY_TIMER && call_is_poll(thread->site.class))
        key.reason = REASON_TIMER;
    else if (source == WOKEN_BY_NETWORK && call_is_poll(thread->site.class))
        key.reason = REASON_SOCKET_EMPTY;

    uint64_t from = thread->counted_until;
    thread->switches = 0;
    note_awake(thread, task, now);
    remember_wake(thread, &key, now - thread->began);
    /* An interval has just ended, and the iterator has not reached this thread yet. */
    if (from < start) {
        add_sleep(control, start + 1, &key, start - from);
        from = start;
    }
    if (from < now)
        add_sleep(control, start, &key, now - from);
    return 0;
}

/* A sleep that has not ended is expected to end as the last ones did, until it has lasted much
 * longer than they. */
static __always_inline void expect_waker(SleepKey *key, const Thread *thread, uint64_t now) {
    const uint64_t length = now - thread->began;
    if (thread->last.call != key->call || thread->last.object != key->object ||
        thread->repeats == 0 || key->reason == REASON_DISK)
        return;
    const bool usual = thread->repeats > 1 && length <= 2 * thread->longest && length < 10 * SECOND;
    if (!usual && length > SECOND / 2)
        return;
    key->waker = thread->last_waker;
    if (call_is_poll(thread->site.class) || key->reason == REASON_SOCKET_EMPTY ||
        key->reason == REASON_RUST_MUTEX)
        key->reason = thread->last.reason;
}

/* User space runs this just after it has started a new interval. */
SEC("iter/task")
int list_open_sleeps(const struct bpf_iter__task *context) {
    struct task_struct *task = context->task;
    const SleepControl *control = the_control();
    if (!task || !control)
        return 0;
    Thread *thread = thread_of(task);
    if (!thread)
        return 0;
    const uint64_t end = control->interval_start;
    if (!is_asleep(task)) {
        if (!thread->awake_at)
            note_awake(thread, task, end);
        return 0;
    }
    catch_up(thread, task, control, end);
    const uint64_t from = thread->counted_until;
    if (from >= end)
        return 0;
    OpenSleep open = {key_of(thread, task, end), end - from};
    open.key.open = true;
    expect_waker(&open.key, thread, end);
    if (open.key.reason == REASON_FILE_LOCK)
        open.key.waker =
            file_lock_holder(file_of(task, open.key.object), thread->site.class == CALL_FLOCK);
    /* If the output has no room, the kernel runs this again for the same task. */
    if (bpf_seq_write(context->meta->seq, &open, sizeof open) == 0)
        thread->counted_until = end;
    return 0;
}
