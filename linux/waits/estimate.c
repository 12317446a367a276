#include "waits/estimate.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS_SAMPLED_MAX = 32, MODE_REGULAR = 0100000 };

/* A process that was found awake may have slept this much, and still count as not sleeping. */
static const double negligible_percent = 10;

/* `wchan` needs less privilege than `syscall`, but does not tell a mutex from an idle pool. */
static const struct {
    const char *part;
    SleepReason reason;
} kernel_functions[] = {
    {"pipe_read", REASON_PIPE_EMPTY},
    {"pipe_write", REASON_PIPE_FULL},
    {"lock_inode_wait", REASON_FILE_LOCK},
    {"fcntl_setlk", REASON_FILE_LOCK},
    {"semtimedop", REASON_SYSV_SEMAPHORE},
    {"unix_stream_", REASON_SOCKET_EMPTY},
    {"sk_wait_data", REASON_SOCKET_EMPTY},
    {"wait_for_more_packets", REASON_SOCKET_EMPTY},
    {"csk_accept", REASON_SOCKET_REQUEST},
    {"sock_alloc_send", REASON_SOCKET_FULL},
    {"sk_stream_wait_memory", REASON_SOCKET_FULL},
    {"do_wait", REASON_CHILD},
    {"sigsuspend", REASON_SIGNAL},
    {"sigtimedwait", REASON_SIGNAL},
    {"_pause", REASON_SIGNAL},
    {"nanosleep", REASON_TIMER},
    {"futex", REASON_WORK},
};

int blocked_call_read(Procfs *procfs, pid_t pid, pid_t tid, BlockedCall *call) {
    const int result = procfs_read_short(procfs, procfs_path(pid, tid, "syscall").text, NULL);
    SyscallName name;
    if (result != 0)
        return result;
    /* A call that has no name is a 32-bit program's. */
    if (!parse_syscall(procfs->text.data, &name) || !*name.text || *name.text == '#' ||
        !parse_syscall_arguments(procfs->text.data, call->arguments, LENGTH(call->arguments)))
        return -EAGAIN;
    const unsigned long number = strtoul(procfs->text.data, NULL, 10);
    call->number = (uint16_t)(number < CALL_NUMBERS ? number : CALL_NONE);
    return 0;
}

/* By the descriptor's link, since asking the file itself could block. */
static uint32_t mode_of(Procfs *procfs, const SleepKey *key) {
    const ProcPath fd =
        procfs_descriptor_path((pid_t)key->pid, (pid_t)key->tid, "fd", (int)key->object);
    if (procfs_read_link(procfs, fd.text) != 0)
        return MODE_REGULAR;
    const char *link = procfs->text.data;
    if (*link == '/')
        return text_starts_with(link, "/dev/pts/") ? MODE_DEVICE : MODE_REGULAR;
    return text_starts_with(link, "pipe:")     ? MODE_PIPE
           : text_starts_with(link, "socket:") ? MODE_SOCKET
                                               : 0;
}

static bool read_reason_from_call(Procfs *procfs, char state, SleepKey *key) {
    BlockedCall call;
    const int result = blocked_call_read(procfs, (pid_t)key->pid, (pid_t)key->tid, &call);
    if (result != 0)
        return result == -EAGAIN;
    const CallClass class = call_classes()[call.number];
    key->call = call.number;
    if (call_has_descriptor(class) || class == CALL_FUTEX)
        key->object = call.arguments[0];
    const uint32_t mode = call_has_descriptor(class) ? mode_of(procfs, key) : 0;
    key->reason = (uint8_t)reason_of_call(class, call.arguments, mode, state == 'D');
    return true;
}

static bool read_reason_from_wchan(Procfs *procfs, SleepKey *key) {
    const ProcPath path = procfs_path((pid_t)key->pid, (pid_t)key->tid, "wchan");
    if (procfs_read_short(procfs, path.text, NULL) != 0 || strcmp(procfs->text.data, "0") == 0)
        return false;
    for (size_t i = 0; i < LENGTH(kernel_functions); i++)
        if (strstr(procfs->text.data, kernel_functions[i].part))
            key->reason = (uint8_t)kernel_functions[i].reason;
    return true;
}

/* Returns false if /proc hides what the thread sleeps on. */
static bool sample_thread(Procfs *procfs, const Task *process, pid_t tid, SleepList *sleeps) {
    ProcStat stat = {.state = process->state[0]};
    if (process->thread_count > 1 && procfs_read_stat(procfs, process->key.pid, tid, &stat) != 0)
        return true;
    if (strchr("RZX", stat.state))
        return true;
    SleepKey key = {.object = (uint64_t)NO_DESCRIPTOR,
                    .pid = (uint32_t)process->key.pid,
                    .tid = (uint32_t)tid,
                    .call = CALL_NONE,
                    .open = true};
    bool readable = true;
    if (strchr("Tt", stat.state)) {
        key.reason = REASON_SIGNAL;
    } else if (process->kernel) {
        key.reason = REASON_WORK;
    } else {
        readable = read_reason_from_call(procfs, stat.state, &key);
        if (key.reason == REASON_OTHER && read_reason_from_wchan(procfs, &key))
            readable = true;
    }
    if (stat.state == 'D' && key.reason != REASON_CHILD)
        key.reason = REASON_DISK;
    sleep_list_add(sleeps, (ThreadSleep){.key = key});
    return readable;
}

Notes estimate_sleeps(Procfs *procfs, const Task *process, double lived, SleepList *sleeps) {
    PidList threads = {0};
    if (process->thread_count > 1)
        procfs_list_threads(procfs, process->key.pid, &threads);
    else
        pid_list_add(&threads, process->key.pid);
    const size_t first = sleeps->count;
    const size_t sampled =
        threads.count < THREADS_SAMPLED_MAX ? threads.count : THREADS_SAMPLED_MAX;
    bool readable = false;
    for (size_t i = 0; i < sampled; i++) {
        const size_t before = sleeps->count;
        const pid_t tid = threads.items[i * threads.count / sampled];
        if (sample_thread(procfs, process, tid, sleeps) && sleeps->count > before)
            readable = true;
    }
    /* The threads that were found asleep share the time that the process was not awake. */
    const double found = (double)(sleeps->count - first);
    const double asleep = 100 * lived * (double)threads.count - task_awake_percent(process);
    const double most = 100 * lived * (double)threads.count / fmax((double)sampled, 1);
    for (size_t i = first; i < sleeps->count; i++)
        sleeps->items[i].percent = fmin(fmax(asleep, 0) / found, most);
    pid_list_free(&threads);
    if (found == 0)
        return asleep > negligible_percent ? NOTE_NOT_COUNTED : 0;
    if (readable)
        return 0;
    sleeps->count = first;
    return NOTE_DENIED;
}
