/* Reads the system call that a task is in, and the file or futex that it is about. */
#pragma once

#include "waits/kernel/types.bpf.h"
#include "waits/sleep_maps.h"

typedef struct {
    uint64_t arguments[CALL_ARGUMENTS];
    uint16_t number; /* CALL_NONE outside a system call. */
    CallClass class;
} Call;

static __always_inline bool is_kernel_thread(const struct task_struct *task) {
    return task->flags & (TASK_IS_KERNEL_THREAD | TASK_IS_IO_WORKER);
}

/* The registers are as the task entered the kernel. A 32-bit program numbers its calls differently,
 * and is known by its low stack. */
static __always_inline Call read_call(struct task_struct *task, const SleepControl *control) {
    const struct pt_regs___x86 *x86 = (const void *)bpf_task_pt_regs(task);
    const struct pt_regs___arm64 *arm = (const void *)x86;
    Call call = {.number = CALL_NONE};
    uint64_t number = CALL_NONE;
    uint64_t stack = 0;
    if (bpf_core_field_exists(x86->orig_ax)) {
        call.arguments[0] = x86->di;
        call.arguments[1] = x86->si;
        call.arguments[2] = x86->dx;
        number = x86->orig_ax;
        stack = x86->sp;
    } else if (bpf_core_field_exists(arm->syscallno)) {
        call.arguments[0] = arm->orig_x0;
        call.arguments[1] = BPF_CORE_READ(arm, regs[1]);
        call.arguments[2] = BPF_CORE_READ(arm, regs[2]);
        number = (uint32_t)arm->syscallno;
        stack = BPF_CORE_READ(arm, sp);
    }
    if (number < CALL_NUMBERS && stack > UINT32_MAX && !is_kernel_thread(task))
        call.number = (uint16_t)number;
    /* Without this the compiler drops the bound below, and the verifier cannot see that it holds.
     */
    uint64_t index = call.number;
    __asm__ volatile("" : "+r"(index));
    call.class = control->classes[index % CALL_NUMBERS];
    return call;
}

/* NULL if there is none. Reading through NULL gives 0. */
static __always_inline const struct file *file_of(const struct task_struct *task, uint64_t number) {
    const struct fdtable *table = sleep_fields(task)->files->fdt;
    const struct file *file = NULL;
    if ((uint32_t)number < table->max_fds)
        bpf_probe_read_kernel(&file, sizeof(void *), table->fd + (uint32_t)number);
    return file;
}

static __always_inline uint32_t mode_of(const struct file *file) {
    return file ? BPF_CORE_READ(file, f_inode, i_mode) : 0;
}

static __always_inline uint32_t read_user_word(uint64_t address) {
    uint32_t word = 0;
    bpf_probe_read_user(&word, sizeof word, (const void *)address);
    return word;
}

/* An epoll set counts as a socket if one of the first three files in its tree is one. A tree's node
 * is the first member of its item. */
static __always_inline uint32_t epoll_mode(const struct file *epoll) {
    const struct eventpoll *set = BPF_CORE_READ(epoll, private_data);
    const struct rb_node *root = BPF_CORE_READ(set, rbr.rb_root.rb_node);
    const void *nodes[] = {root, BPF_CORE_READ(root, rb_left), BPF_CORE_READ(root, rb_right)};
    for (uint32_t i = 0; i < sizeof nodes / sizeof *nodes; i++) {
        const struct epitem *item = nodes[i];
        if (item && (mode_of(BPF_CORE_READ(item, ffd.file)) & MODE_TYPE) == MODE_SOCKET)
            return MODE_SOCKET;
    }
    return 0;
}

/* For a poll this is a guess: the first descriptor of poll(), or the highest of select(). Only the
 * current task's memory can be read. */
static __always_inline int32_t descriptor_of(const Call *call, bool is_current) {
    if (call_has_descriptor(call->class))
        return (int32_t)call->arguments[0];
    if (call->class == CALL_SELECT)
        return (int32_t)call->arguments[0] - 1;
    if (call->class == CALL_POLL && is_current && call->arguments[1] > 0)
        return (int32_t)read_user_word(call->arguments[0]);
    return NO_DESCRIPTOR;
}

/* Tells glibc's read-write locks and shared semaphores from its condition variables. Those have a
 * count of waiters, times 8, before the futex, and a shared semaphore has a flag after it. */
static __always_inline SleepReason reason_of_own_futex(const Call *call, SleepReason by_arguments) {
    const uint64_t address = call->arguments[0];
    const uint32_t operation = (uint32_t)call->arguments[1];
    const uint32_t value = (uint32_t)call->arguments[2];
    if ((operation & ~(uint32_t)FUTEX_IS_PRIVATE) != (FUTEX_BITSET_WAIT | FUTEX_USES_REAL_TIME))
        return by_arguments;
    if ((value & ~1U) == MUTEX_CONTENDED && read_user_word((address & ~7ULL) - 4) < 8)
        return REASON_MUTEX;
    if (value == 0 && !(operation & FUTEX_IS_PRIVATE) &&
        read_user_word(address + 8) == FUTEX_IS_PRIVATE)
        return REASON_SEMAPHORE;
    return by_arguments;
}

typedef enum { END_UNKNOWN, END_CLIENT, END_SERVER } SocketEnd;

/* An accepted socket inherits its listener's address or, for TCP, its backlog. */
static __always_inline SocketEnd end_of_socket(const struct file *file) {
    const struct socket *socket = BPF_CORE_READ(file, private_data);
    const struct sock *sock = BPF_CORE_READ(socket, sk);
    if (BPF_CORE_READ(sock, __sk_common.skc_family) != FAMILY_UNIX)
        return BPF_CORE_READ(sock, sk_max_ack_backlog) ? END_SERVER : END_CLIENT;
    const struct unix_sock *own = (const void *)sock;
    if (!bpf_core_field_exists(own->addr))
        return END_UNKNOWN;
    const struct unix_sock *peer = (const void *)BPF_CORE_READ(own, peer);
    const bool named = BPF_CORE_READ(own, addr) != NULL;
    if (!peer)
        return END_CLIENT;
    return named == (BPF_CORE_READ(peer, addr) != NULL) ? END_UNKNOWN
           : named                                      ? END_SERVER
                                                        : END_CLIENT;
}

/* The process that took the lock which a call waits for; 0 if that is not certain. Every flock() on
 * the file is in the way, but of several locks on ranges only some may be. */
static __always_inline uint32_t file_lock_holder(const struct file *file, bool whole_file) {
    const struct file_lock_context *locks = BPF_CORE_READ(file, f_inode, i_flctx);
    const struct list_head *list = whole_file ? &locks->flc_flock : &locks->flc_posix;
    const char *first = (const char *)BPF_CORE_READ(list, next);
    if (!locks || first == (const char *)list ||
        (!whole_file && first != (const char *)BPF_CORE_READ(list, prev)))
        return 0;
    const struct file_lock_core *core = NULL;
    const struct file_lock___before_6_9 *lock = NULL;
    int32_t pid;
    if (bpf_core_type_exists(struct file_lock_core)) {
        core = (const void *)(first - __builtin_preserve_field_info(core->flc_list, 0));
        pid = BPF_CORE_READ(core, flc_pid);
    } else {
        lock = (const void *)(first - __builtin_preserve_field_info(lock->fl_list, 0));
        pid = (int32_t)BPF_CORE_READ(lock, fl_pid);
    }
    return pid > 0 ? (uint32_t)pid : 0;
}
