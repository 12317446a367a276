#include "waits/sleeps.h"

#include "base/alloc.h"
#include "proc/parse/parse.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

const ReasonInfo reason_table[REASON_COUNT] = {
    [REASON_OTHER] = {SLEEP_OTHER, BLOCKS_NEVER, false},
    [REASON_MUTEX] = {SLEEP_LOCK, BLOCKS_NEVER, false},
    [REASON_RUST_MUTEX] = {SLEEP_LOCK, BLOCKS_NEVER, false},
    [REASON_SEMAPHORE] = {SLEEP_LOCK, BLOCKS_NEVER, false},
    [REASON_SYSV_SEMAPHORE] = {SLEEP_LOCK, BLOCKS_NEVER, false},
    [REASON_FILE_LOCK] = {SLEEP_LOCK, BLOCKS_NEVER, false},
    [REASON_PIPE_EMPTY] = {SLEEP_PIPE, BLOCKS_IF_WAKER_IS_BUSY, false},
    [REASON_PIPE_FULL] = {SLEEP_PIPE, BLOCKS_ALWAYS, true},
    [REASON_SOCKET_EMPTY] = {SLEEP_SOCKET, BLOCKS_IF_WAKER_IS_BUSY, false},
    [REASON_SOCKET_FULL] = {SLEEP_SOCKET, BLOCKS_ALWAYS, true},
    [REASON_SOCKET_REQUEST] = {SLEEP_SOCKET, BLOCKS_NEVER, false},
    [REASON_SOCKET_REPLY] = {SLEEP_SOCKET, BLOCKS_ALWAYS, false},
    [REASON_DISK] = {SLEEP_DISK, BLOCKS_NEVER, false},
    [REASON_CHILD] = {SLEEP_CHILD, BLOCKS_NEVER, false},
    [REASON_SIGNAL] = {SLEEP_SIGNAL, BLOCKS_IF_WAKER_IS_BUSY, false},
    [REASON_TIMER] = {SLEEP_TIMER, BLOCKS_NEVER, false},
    [REASON_PARKED] = {SLEEP_WORK, BLOCKS_NEVER, false},
    [REASON_WORK] = {SLEEP_WORK, BLOCKS_NEVER, false},
};

/* By name, since each architecture numbers them differently and lacks some. */
static const char *const calls_by_class[] = {
    [CALL_READ] = " read readv pread64 preadv preadv2 recv recvfrom recvmsg recvmmsg ",
    [CALL_WRITE] = " write writev pwrite64 pwritev pwritev2 send sendto sendmsg sendmmsg sendfile ",
    [CALL_ACCEPT] = " accept accept4 ",
    [CALL_CONNECT] = " connect ",
    [CALL_SYNC] = " fsync fdatasync syncfs sync_file_range fallocate ftruncate getdents64 ",
    [CALL_FLOCK] = " flock ",
    [CALL_FCNTL] = " fcntl ",
    [CALL_EPOLL] = " epoll_wait epoll_pwait epoll_pwait2 ",
    [CALL_POLL] = " poll ppoll ",
    [CALL_SELECT] = " select pselect6 ",
    [CALL_FUTEX] = " futex ",
    [CALL_SEMOP] = " semop semtimedop ",
    [CALL_PATH] = (" open openat openat2 creat close stat lstat newfstatat statx rename renameat "
                   "renameat2 unlink unlinkat mkdir mkdirat rmdir truncate sync msync "
                   "copy_file_range io_submit "),
    [CALL_CHILD] = " wait4 waitid vfork clone clone3 ",
    [CALL_SIGNAL_WAIT] = " pause rt_sigsuspend rt_sigtimedwait ",
    [CALL_SIGNAL_SEND] = " kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal ",
    [CALL_TIMER] = " nanosleep clock_nanosleep ",
    [CALL_QUEUE] = " msgrcv mq_timedreceive futex_waitv futex_wait ",
};

void sleep_list_add(SleepList *list, ThreadSleep sleep) {
    if (list->count == list->capacity)
        RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = sleep;
}

/* A Rust mutex does not say who holds it. So a queue on one that has not moved lately is taken for
 * a pool's idle workers, if another worker is parked. The main thread parks to await its workers.
 */
void sleeps_classify(ThreadSleep *sleeps, size_t count) {
    bool parked = false;
    for (const ThreadSleep *sleep = sleeps; sleep < sleeps + count; sleep++)
        parked = parked || (sleep->key.reason == REASON_PARKED && sleep->key.open &&
                            sleep->key.tid != sleep->key.pid);
    for (ThreadSleep *sleep = sleeps; sleep < sleeps + count; sleep++) {
        if (parked && sleep->key.reason == REASON_RUST_MUTEX && !sleep->key.waker)
            sleep->key.reason = REASON_WORK;
        sleep->blocked = reason_table[sleep->key.reason].blocking == BLOCKS_ALWAYS;
    }
}

static pthread_once_t calls_listed = PTHREAD_ONCE_INIT;
static uint8_t classes[CALL_NUMBERS];
static const char *names[CALL_NUMBERS];

static void list_calls(void) {
    for (uint64_t number = 0; number < CALL_NUMBERS; number++) {
        names[number] = syscall_name(number);
        char word[sizeof(SyscallName)];
        snprintf(word, sizeof word, " %s ", names[number] ? names[number] : "?");
        for (size_t call = CALL_OTHER + 1; call < LENGTH(calls_by_class); call++)
            if (strstr(calls_by_class[call], word))
                classes[number] = (uint8_t)call;
    }
}

const uint8_t *call_classes(void) {
    pthread_once(&calls_listed, list_calls);
    return classes;
}

const char *call_name(uint16_t number) {
    pthread_once(&calls_listed, list_calls);
    return number < CALL_NUMBERS ? names[number] : NULL;
}
