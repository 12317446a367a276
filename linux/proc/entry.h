/* A task as the live feed knows it: its newest record, and what the scanner remembers of it between
 * refreshes. An entry stays in place for the life of its task, while the record is replaced
 * whenever it changes after a snapshot has taken it. Nothing here does any I/O. */
#pragma once

#include "model/task.h"

typedef struct Entry Entry;
typedef struct ThreadReadings ThreadReadings;

typedef struct {
    Entry **items;
    size_t count, capacity;
} EntryList;

/* The threads of a process, while they are followed. */
typedef struct {
    EntryList entries;      /* In the order of their IDs, as are the records in Task.threads. */
    Sources sources;        /* What they were last read for. */
    uint64_t clock;         /* The process's CPU clock just before that. */
    uint64_t unlisted_time; /* At most this many nanoseconds went to threads that have ended. */
    ThreadReadings *staged; /* Read ahead for the next refresh; or NULL. */
} ThreadSet;

typedef enum { KEPT_STAT, KEPT_THREAD_STAT, KEPT_STATM, KEPT_IO, KEPT_COUNT } Kept;

/* Whether BPF saw a process run. Cleared once the process is scanned. */
typedef enum { HINT_NONE, HINT_RAN, HINT_FINISHED } RunHint;

typedef enum {
    KEPT_IO_UNREAD,
    KEPT_IO_READ,
    KEPT_IO_DENIED,
    KEPT_IO_BY_THREADS, /* It reaps children, so its own file counts too much. */
} KeptIoState;

/* The last reading of /proc/PID/io: see kept_io.h. */
typedef struct {
    uint64_t bytes[2]; /* Read and written. */
    uint32_t reaped;   /* Entry.reaped at that time. */
    KeptIoState state;
} KeptIo;

/* The members that are read for every sleeper come first. */
struct Entry {
    const Task *task;    /* To change it, call entry_edit(). */
    Entry *process;      /* Itself, for a process. */
    ThreadSet *threads;  /* NULL unless something needs them. */
    double read_at;      /* The end of its last interval, on the steady clock. */
    double seconds;      /* The length of that interval. */
    Sources stale;       /* They may have changed since they were read. */
    Sources awaited;     /* They have been requested from the slow reader. */
    Activities primed;   /* Those that `raw` holds a reading of. */
    Activities supplied; /* The activities of a process and its threads that BPF reports. */
    uint32_t shown_at;   /* The refresh in which it was last on the screen. */
    uint8_t run_hint;    /* A RunHint. */
    bool watched; /* Chosen, and of the right user. Nothing but `stat` is read for the others. */
    bool deltas_are_zero;
    bool ignores_children;
    int kept[KEPT_COUNT]; /* Descriptors that stay open while it is active; else -1. */
    KeptIo kept_io;
    uint64_t raw[ACTIVITY_FIRST_DERIVED]; /* The last readings. Times are in nanoseconds. */

    uint64_t image, rough_pages; /* From `stat`, to notice an exec and a change of size. */
    uint32_t reaped;             /* From `stat`, to notice that it has reaped a child. */
    uint32_t exec_mark; /* From the last ProcessStatus, to notice an exec without `stat`. */
    int32_t
        totals_receiver;  /* The ancestor that gets its totals when it leaves the snapshot; or 0. */
    int32_t live_thread;  /* Is read in place of a main thread that has exited; else 0. */
    uint8_t sleeps;       /* How it was last found asleep: see measure_blocked(). */
    bool exit_unreported; /* It has ended, and only the next SchedReport will say so. */
    bool command_outdated; /* It has had an exec or a new name since its command line was read. */
};

static inline bool entry_is_primed(const Entry *entry, ActivityId id) {
    return entry->primed >> id & 1;
}

/* From the units of `raw` to those of an Activity. */
static inline double activity_amount_of(ActivityId id, uint64_t raw) {
    const bool is_time = id == ACTIVITY_CPU || id == ACTIVITY_SYSTEM || id == ACTIVITY_WAIT ||
                         id == ACTIVITY_BLOCKED;
    return (double)raw / (is_time ? 1e9 : 1);
}

/* `process` is NULL for a process. */
Entry *entry_new(int32_t pid, Entry *process, double now);
/* Its kept descriptors and threads must be gone. */
void entry_free(Entry *entry);

/* The entry's record, ready for writing. It may be a new copy, as may those of its process and of
 * that one's other threads, so read `task` again afterwards. */
Task *entry_edit(Entry *entry);

/* Sets a member of the entry's record, which stays shared if the value is the same. */
#define ENTRY_SET(entry, member, value)                                                            \
    ((entry)->task->member == (value) ? (void)0 : (void)(entry_edit(entry)->member = (value)))

/* Empty unless its threads are followed. */
static inline EntryList entry_threads(const Entry *process) {
    return process->threads ? process->threads->entries : (EntryList){0};
}

/* As usage_add_interval(), but it leaves the record shared if nothing would change. */
void entry_add_interval(Entry *entry, ActivityId id, double delta, Notes notes, bool ran);

/* Starts a new interval. */
void entry_begin_interval(Entry *entry, double now);

void entry_mark_ran(Entry *entry);

/* These sources are to be read again, and the expiring ones among them are unknown until then. */
void entry_expire(Entry *entry, Sources sources);

/* Takes a new reading of an activity. The first gives a delta only if the task was born since. */
void entry_measure(Entry *entry, ActivityId id, uint64_t raw);
/* The same for ACTIVITY_SYSTEM, once ACTIVITY_CPU has been measured. */
void entry_measure_system(Entry *entry, uint64_t raw);
void entry_miss(Entry *entry, ActivityId id, Notes why);

/* From now on BPF reports these activities, so their readings from /proc add nothing. */
void entry_supply(Entry *process, Activities supplied);

/* It did not run: every delta that can be known is 0. */
void entry_zero_deltas(Entry *entry);

/* The task is gone from /proc, so the deltas of its last interval are lower bounds. */
void entry_end(Entry *entry);

/* Item `i`, in a walk over thousands: later ones are brought into the cache meanwhile. */
static inline Entry *entry_list_walk(const EntryList *list, size_t i) {
    if (i + 2 * (size_t)PREFETCH_AHEAD < list->count)
        prefetch(list->items[i + 2 * (size_t)PREFETCH_AHEAD],
                 offsetof(Entry, raw[ACTIVITY_FAULTS]));
    if (i + PREFETCH_AHEAD < list->count)
        task_prefetch(list->items[i + PREFETCH_AHEAD]->task);
    return list->items[i];
}

void entry_list_add(EntryList *list, Entry *entry);
