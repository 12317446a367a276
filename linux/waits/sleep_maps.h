/* What kernel/sleep.bpf.c and user space share: the layout of the maps, and how a system call and
 * its arguments give the reason for a sleep. The estimate from /proc uses the same rules. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    REASON_OTHER,
    REASON_MUTEX,
    REASON_RUST_MUTEX,
    REASON_SEMAPHORE, /* A POSIX one that processes share. */
    REASON_SYSV_SEMAPHORE,
    REASON_FILE_LOCK,
    REASON_PIPE_EMPTY,
    REASON_PIPE_FULL,
    REASON_SOCKET_EMPTY,
    REASON_SOCKET_FULL,
    REASON_SOCKET_REQUEST, /* A server waits for its client. */
    REASON_SOCKET_REPLY,   /* A client waits for the server that it has just woken. */
    REASON_DISK,
    REASON_CHILD,
    REASON_SIGNAL,
    REASON_TIMER,
    REASON_WORK,
    REASON_PARKED, /* A Rust thread, as in a channel's recv(). */
    REASON_COUNT,
} SleepReason;

typedef enum {
    CALL_OTHER,
    /* The first argument of these is a descriptor. */
    CALL_READ,
    CALL_WRITE,
    CALL_ACCEPT,
    CALL_CONNECT,
    CALL_SYNC,
    CALL_FLOCK,
    CALL_FCNTL,
    /* These wait for several things, so only the wake-up says for which. */
    CALL_EPOLL,
    CALL_POLL,
    CALL_SELECT,

    CALL_FUTEX,
    CALL_SEMOP,
    CALL_PATH, /* It works on files by name, or on memory that files back. */
    CALL_CHILD,
    CALL_SIGNAL_WAIT,
    CALL_SIGNAL_SEND,
    CALL_TIMER,
    CALL_QUEUE,
} CallClass;

enum { CALL_NUMBERS = 512, CALL_NONE = CALL_NUMBERS - 1, CALL_ARGUMENTS = 3 };
enum { NO_DESCRIPTOR = -1, SLEEP_SIDES = 2 };

/* The type bits of a file's mode. An eventfd and its like have none. */
enum { MODE_TYPE = 0170000, MODE_PIPE = 0010000, MODE_DEVICE = 0020000, MODE_SOCKET = 0140000 };

/* A thread's sleeps are added up by this. */
typedef struct {
    uint64_t object; /* A futex's address, a descriptor, or NO_DESCRIPTOR. */
    uint32_t pid, tid;
    uint32_t waker; /* A process, or 0. */
    uint16_t call;  /* The system call's number. */
    uint8_t reason; /* A SleepReason. */
    uint8_t open;   /* The sleep has not ended, so `waker` is only expected to end it. */
} SleepKey;

typedef struct {
    uint64_t nanoseconds;
    char waker_name[16];
} SleepSum;

/* What the iterator writes for each thread that is asleep. */
typedef struct {
    SleepKey key;
    uint64_t nanoseconds;
} OpenSleep;

/* The one entry of a map that user space has in its memory. */
typedef struct {
    /* When the interval began, on the steady clock. The lowest bit is the side of the map of sums
     * that it uses, so that one store changes both. */
    uint64_t interval_start;
    uint64_t lost;                 /* Sleeps that found no room. */
    uint8_t classes[CALL_NUMBERS]; /* A CallClass for each system call. */
    uint64_t ready;                /* Not 0 once `classes` is filled in. */
} SleepControl;

static inline bool call_has_descriptor(CallClass call) {
    return call >= CALL_READ && call <= CALL_FCNTL;
}

static inline bool call_is_poll(CallClass call) {
    return call >= CALL_EPOLL && call <= CALL_SELECT;
}

enum { FUTEX_COMMAND = 0x7f, FUTEX_IS_PRIVATE = 128, FUTEX_USES_REAL_TIME = 256 };
enum { FUTEX_PLAIN_WAIT = 0, FUTEX_LOCK = 6, FUTEX_BITSET_WAIT = 9, FUTEX_LOCK_2 = 13 };
enum { MUTEX_CONTENDED = 2 };

/* The kernel does not know what a futex is for. But the mutexes of glibc, Rust and Go's runtime all
 * sleep on the value 2, and those of musl and robust ones on a value with the top bit set. */
static inline SleepReason reason_of_futex(const uint64_t *arguments) {
    const uint32_t command = arguments[1] & FUTEX_COMMAND;
    const uint32_t value = (uint32_t)arguments[2];
    if (command == FUTEX_LOCK || command == FUTEX_LOCK_2)
        return REASON_MUTEX;
    /* musl's condition variables sleep on 2 as well, but in the second half of a 64-bit word. */
    if (command == FUTEX_PLAIN_WAIT &&
        ((value == MUTEX_CONTENDED && arguments[0] % 8 == 0) || value >> 30 == 2))
        return REASON_MUTEX;
    if (command != FUTEX_BITSET_WAIT || arguments[1] & FUTEX_USES_REAL_TIME)
        return REASON_WORK;
    return value == MUTEX_CONTENDED ? REASON_RUST_MUTEX
           : value == UINT32_MAX    ? REASON_PARKED
                                    : REASON_WORK;
}

static inline bool reason_is_mutex(SleepReason reason) {
    return reason == REASON_MUTEX || reason == REASON_RUST_MUTEX;
}

/* For a wait to read from, or to write to, a file of that mode. */
static inline SleepReason reason_of_file(uint32_t mode, bool writes) {
    if ((mode & MODE_TYPE) == MODE_PIPE)
        return writes ? REASON_PIPE_FULL : REASON_PIPE_EMPTY;
    if ((mode & MODE_TYPE) == MODE_SOCKET)
        return writes ? REASON_SOCKET_FULL : REASON_SOCKET_EMPTY;
    return REASON_OTHER;
}

/* `mode` is that of the call's file, if it has one. `uninterruptible` is state D. */
static inline SleepReason reason_of_call(CallClass call, const uint64_t *arguments, uint32_t mode,
                                         bool uninterruptible) {
    enum { SET_LOCK_AND_WAIT = 7, SET_OPEN_FILE_LOCK_AND_WAIT = 38 };
    const SleepReason on_storage = uninterruptible ? REASON_DISK : REASON_OTHER;
    switch (call) {
    case CALL_READ:
    case CALL_WRITE:
        if (reason_of_file(mode, false) != REASON_OTHER)
            return reason_of_file(mode, call == CALL_WRITE);
        if ((mode & MODE_TYPE) == MODE_DEVICE)
            return REASON_OTHER;
        return mode & MODE_TYPE ? on_storage : REASON_WORK;
    case CALL_ACCEPT:
        return REASON_SOCKET_REQUEST;
    case CALL_CONNECT:
        return REASON_SOCKET_EMPTY;
    case CALL_SYNC:
        return REASON_DISK;
    case CALL_PATH:
        return on_storage;
    case CALL_FLOCK:
        return REASON_FILE_LOCK;
    case CALL_FCNTL:
        return (uint32_t)arguments[1] == SET_LOCK_AND_WAIT ||
                       (uint32_t)arguments[1] == SET_OPEN_FILE_LOCK_AND_WAIT
                   ? REASON_FILE_LOCK
                   : REASON_OTHER;
    case CALL_POLL:
    case CALL_SELECT:
        if ((uint32_t)(call == CALL_POLL ? arguments[1] : arguments[0]) == 0)
            return REASON_TIMER;
        return reason_of_file(mode, false);
    case CALL_EPOLL:
        return reason_of_file(mode, false);
    case CALL_FUTEX:
        return reason_of_futex(arguments);
    case CALL_SEMOP:
        return REASON_SYSV_SEMAPHORE;
    case CALL_CHILD:
        return REASON_CHILD;
    case CALL_SIGNAL_WAIT:
        return REASON_SIGNAL;
    case CALL_TIMER:
        return REASON_TIMER;
    case CALL_QUEUE:
        return REASON_WORK;
    default:
        return REASON_OTHER;
    }
}
