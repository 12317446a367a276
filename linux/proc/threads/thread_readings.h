/* One pass over the files of a process's threads. It changes no entry, so it can be made in slices
 * while the snapshot is on the screen. */
#pragma once

#include "proc/task_files.h"
#include "proc/threads/thread_state.h"

/* Zero-initialise it. It can be begun again. */
struct ThreadReadings {
    ReadExtent extent;
    Sources sources;
    uint64_t clock;       /* The process's, from before the first reading. */
    uint64_t clock_after; /* The same from after the last, where that could be read. */
    double began;
    bool listed; /* The threads could be listed. */
    PidList ids;
    ThreadReading *items; /* One for each of the first `count` IDs. */
    size_t count, capacity;
};

typedef struct {
    Sources sources;
    uint64_t clock;
    bool due;    /* As for threads_choose_extent(). */
    bool single; /* It is known to have one thread, so they need not be listed. */
} ReadRequest;

void thread_readings_begin(ThreadReadings *readings, TaskFiles *files, const Entry *process,
                           ReadRequest request);

/* Returns whether it is complete. */
bool thread_readings_continue(ThreadReadings *readings, TaskFiles *files, const Entry *process,
                              double tick_seconds, double deadline);

void thread_readings_free(ThreadReadings *readings);

/* The thread that has this ID and has not ended; or NULL. */
Entry *thread_find_live(const Entry *process, int32_t tid);
