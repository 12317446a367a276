/* What readings of a process's threads mean. Nothing here does any I/O or reads a clock. */
#pragma once

#include "proc/entry.h"
#include "proc/parse/parse.h"

/* How much of a process's threads is read in one refresh. */
typedef enum {
    EXTENT_NONE,   /* None can have changed. */
    EXTENT_ACTIVE, /* Each one's run time, and the rest of those that ran or are runnable. */
    EXTENT_ALL,
} ReadExtent;

/* `clock` is the process's CPU clock. `due` asks for what can change while threads sleep. */
ReadExtent threads_choose_extent(const ThreadSet *threads, Sources sources, uint64_t clock,
                                 bool due);

/* A count from a file, or why it could not be had. */
typedef struct {
    uint64_t raw;
    Notes notes;
} RawCount;

typedef enum {
    READING_GONE,
    READING_IDLE, /* Only its run time was read. */
    READING_COUNTS,
    READING_WITH_STAT, /* `stat` too. */
} ReadingKind;

typedef struct {
    int32_t tid;
    ReadingKind kind;
    double at;     /* Steady clock. */
    bool in_ticks; /* It has no `schedstat`, so its run time is from `stat`. */
    RawCount counts[ACTIVITY_FIRST_DERIVED];
    ProcStat stat;
} ThreadReading;

/* Whether more than its run time must be read. `known` is NULL for a new thread. */
bool thread_needs_reading(const Entry *known, ReadExtent extent, RawCount run_time);

/* Whether a reading is of the thread that had its ID at the last refresh. */
typedef enum {
    IDENTITY_SAME,
    IDENTITY_GONE,
    IDENTITY_SUCCESSOR, /* The thread has ended, and a new one has its ID. */
} Identity;

Identity thread_identify(const Entry *known, const ThreadReading *reading);

/* Takes all of a reading but its description. `live` is false for a copy of /proc. */
void thread_take(Entry *thread, const ThreadReading *reading, bool live);

/* Drops the last readings. At an exec any thread may take the main thread's ID, so they may be
 * those of another thread. */
void thread_forget_readings(Entry *thread);

/* The process's clock includes threads that have ended, so its lead over the listed ones grows when
 * one came and went. Returns the lead, or 0 if it cannot be known. */
uint64_t threads_unlisted_time(const ThreadReading *readings, size_t count, uint64_t clock);

/* Threads go on running while they are read, so the lead is known only to lie between `least` and
 * `most`, which come from the clock before and after them. Returns whether it has surely grown. */
bool threads_update_unlisted_time(ThreadSet *threads, uint64_t least, uint64_t most);

/* Gives the process the sums of its threads' deltas. `doubt` is added to their notes. */
void threads_sum(Entry *process, Sources sources, Notes doubt);

/* The file that each summed activity comes from. */
typedef struct {
    ActivityId id;
    Source source;
    const char *file;
    const char *keys[2]; /* Their sum. None: it comes with the run time or the state. */
} SummedFile;

extern const SummedFile summed_files[ACTIVITY_FIRST_DERIVED - ACTIVITY_FIRST_SUMMED];

/* The summed activities that come from these. */
Activities activities_of(Sources sources);
