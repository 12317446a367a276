/* Turns the entries of the map `thread_sums` into the ProcessDeltas and ThreadDeltas of a
 * SchedReport. No I/O. */
#pragma once

#include "bpf/module.h"
#include "counters/system/sched_maps.h"
#include "proc/sched_report.h"

typedef struct {
    const ThreadKey *key;
    const ThreadSums *sums;
} SumsRow;

/* Zero-initialise it. Its rows point into the batch that was last read. */
typedef struct {
    SumsRow *rows; /* By process, and then by thread. */
    size_t row_count, row_capacity;
    ThreadDelta *threads;
    size_t thread_count, thread_capacity;
    size_t *first_rows; /* Each thread's first row, and one more entry for the end. */
    size_t first_capacity;
    ProcessDelta *processes;
    size_t process_count, process_capacity;
    ProcessStatus *statuses; /* Those that task_status_read() has given to the processes. */
    size_t status_capacity;
} Deltas;

typedef struct {
    const SumsRow *first, *end;
} SumsRows;

/* `rest`, if not NULL, is what found no room in the map. It becomes a process with no rows. */
void deltas_read(Deltas *deltas, BpfBatch batch, const CpuSums *rest, TaskKey rest_key,
                 uint64_t tick_nanoseconds);

/* The rows of `count` consecutive threads. */
SumsRows deltas_rows(const Deltas *deltas, const ThreadDelta *first, size_t count);

/* The latest process with this PID; or NULL. */
const ProcessDelta *deltas_find(const Deltas *deltas, int32_t pid);

/* Adds statistics to the amounts of the matching activities, except ACTIVITIES_OFF_CPU. */
void deltas_add_stats(uint64_t amounts[ACTIVITY_COUNT], const uint64_t stats[STAT_COUNT]);

/* The activities that are unknown without these statistics, given as a bit for each SchedStat. */
Activities deltas_lacking(unsigned stats);

void deltas_free(Deltas *deltas);
