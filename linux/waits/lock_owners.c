#include "waits/lock_owners.h"

#include "base/alloc.h"
#include "waits/estimate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

typedef struct {
    pid_t waiter, holder; /* `holder` is 0 if it is not known. */
} LockWait;

typedef struct {
    LockWait *items;
    size_t count, capacity;
} LockWaits;

static void add_wait(LockWaits *waits, pid_t waiter, pid_t holder) {
    RESERVE(waits->items, waits->capacity, waits->count + 1);
    waits->items[waits->count++] = (LockWait){waiter, holder};
}

static pid_t holder_of(const LockWaits *waits, pid_t waiter) {
    for (size_t i = 0; i < waits->count; i++)
        if (waits->items[i].waiter == waiter)
            return waits->items[i].holder;
    return 0;
}

/* A member of the cycle that the waits lead to from `start`; 0 if they end. */
static pid_t find_cycle(const LockWaits *waits, pid_t start) {
    for (size_t steps = 0; start && steps <= waits->count; steps++)
        start = holder_of(waits, start);
    return start;
}

static void add_cycle(const LockWaits *waits, pid_t member, const char *one, const char *several,
                      Buffer *out) {
    if (holder_of(waits, member) == member) {
        buffer_format(out, "%s %d waits for its own lock", one, member);
        return;
    }
    pid_t first = member;
    for (pid_t next = holder_of(waits, member); next != member; next = holder_of(waits, next))
        first = next < first ? next : first;
    buffer_format(out, "%s %d", several, first);
    for (pid_t next = holder_of(waits, first); next != first; next = holder_of(waits, next))
        buffer_format(out, "%s %d", holder_of(waits, next) == first ? " and" : ",", next);
    buffer_add(out, " wait for each other");
}

/* A mutex holds its owner's ID in the process's own PID namespace, which is the last of NSpid. */
static pid_t inner_id(Procfs *procfs, pid_t pid, pid_t tid) {
    uint64_t id = (uint64_t)tid;
    const char *ids = procfs_read(procfs, procfs_path(pid, tid, "status").text) == 0
                          ? parse_find_field(procfs->text.data, "NSpid")
                          : NULL;
    for (uint64_t next; ids && *ids != '\n' && parse_unsigned(&ids, &next);)
        id = next;
    return (pid_t)id;
}

/* glibc keeps the owner 8 bytes past the word. Robust and priority-inheriting mutexes have it in
 * the word itself. Rust's mutexes have none. */
static pid_t read_owner(pid_t pid, const BlockedCall *call) {
    enum { OWNER_BITS = 0x3fffffff };
    uint32_t words[3] = {0};
    const struct iovec local = {words, sizeof words};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process. */
    const struct iovec remote = {(void *)(uintptr_t)call->arguments[0], sizeof words};
    process_vm_readv(pid, &local, 1, &remote, 1, 0);
    if (words[0] != MUTEX_CONTENDED)
        return words[0] > OWNER_BITS ? (pid_t)(words[0] & OWNER_BITS) : 0;
    return (call->arguments[1] & FUTEX_COMMAND) == FUTEX_PLAIN_WAIT ? (pid_t)words[2] : 0;
}

/* Lists the waits for mutexes that have no time limit. Returns whether every thread is in such a
 * wait for a futex that only its own process can wake: a private one, or the ID of a thread. */
static bool list_mutex_waits(Procfs *procfs, pid_t pid, const PidList *threads, LockWaits *waits) {
    bool all_stuck = true;
    PidList inner = {0};
    for (size_t i = 0; i < threads->count; i++)
        pid_list_add(&inner, inner_id(procfs, pid, threads->items[i]));
    for (size_t i = 0; i < threads->count; i++) {
        BlockedCall call;
        const bool endless = blocked_call_read(procfs, pid, threads->items[i], &call) == 0 &&
                             call.number == SYS_futex && call.arguments[3] == 0;
        const bool for_mutex = endless && reason_is_mutex(reason_of_futex(call.arguments));
        const pid_t owner = for_mutex ? read_owner(pid, &call) : 0;
        bool within = endless && call.arguments[1] & FUTEX_IS_PRIVATE;
        pid_t holder = 0;
        for (size_t j = 0; endless && j < inner.count; j++) {
            holder = inner.items[j] == owner ? threads->items[j] : holder;
            within = within || (uint64_t)inner.items[j] == call.arguments[2];
        }
        if (for_mutex)
            add_wait(waits, threads->items[i], holder);
        all_stuck = all_stuck && within;
    }
    pid_list_free(&inner);
    return all_stuck;
}

/* The waits are not all read at one instant. So a deadlock needs threads that have not run from
 * before the first reading until after the last. */
static uint64_t run_time_of(Procfs *procfs, pid_t pid, pid_t tid) {
    uint64_t time = 0;
    if (procfs_read_short(procfs, procfs_path(pid, tid, "schedstat").text, NULL) == 0)
        parse_numbers(procfs->text.data, &time, 1);
    return time;
}

void mutex_find_deadlock(Procfs *procfs, pid_t pid, Buffer *deadlock) {
    PidList threads = {0};
    LockWaits waits = {0};
    procfs_list_threads(procfs, pid, &threads);
    uint64_t *times = alloc_array(threads.count + 1, sizeof *times);
    for (size_t i = 0; i < threads.count; i++)
        times[i] = run_time_of(procfs, pid, threads.items[i]);
    bool all_stuck = list_mutex_waits(procfs, pid, &threads, &waits);
    for (size_t i = 0; i < threads.count; i++) {
        if (times[i] == run_time_of(procfs, pid, threads.items[i]))
            continue;
        all_stuck = false;
        for (size_t j = 0; j < waits.count; j++)
            if (waits.items[j].waiter == threads.items[i])
                waits.items[j].holder = 0;
    }
    pid_t member = 0;
    for (size_t i = 0; !member && i < waits.count; i++)
        member = find_cycle(&waits, waits.items[i].waiter);
    if (member)
        add_cycle(&waits, member, "thread", "threads", deadlock);
    else if (all_stuck && waits.count > 0)
        buffer_add(deadlock, "all its threads wait for each other");
    free(times);
    free(waits.items);
    pid_list_free(&threads);
}

/* Another thread of a process could release its lock. */
static bool are_single_threaded(Procfs *procfs, const LockWaits *waits, pid_t member) {
    pid_t next = member;
    do {
        ProcStat stat;
        if (procfs_read_stat(procfs, next, 0, &stat) != 0 || stat.threads > 1)
            return false;
        next = holder_of(waits, next);
    } while (next != member);
    return true;
}

pid_t file_lock_find_holder(Procfs *procfs, pid_t pid, Buffer *deadlock) {
    LockWaits waits = {0};
    pid_t holder = 0;
    const char *line = procfs_read(procfs, "locks") == 0 ? buffer_text(&procfs->text) : "";
    for (; strchr(line, '\n'); line = strchr(line, '\n') + 1) {
        FileLock lock;
        const bool named = parse_lock(line, &lock) && lock.pid > 0;
        if (!lock.waits)
            holder = named ? lock.pid : 0;
        else if (named)
            add_wait(&waits, lock.pid, holder);
    }
    const pid_t member = find_cycle(&waits, pid);
    if (member && are_single_threaded(procfs, &waits, member))
        add_cycle(&waits, member, "process", "processes", deadlock);
    holder = holder_of(&waits, pid);
    free(waits.items);
    return holder;
}
