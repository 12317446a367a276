/* Adds up the BPF program's readings of perf events, and turns them into a task's counts. No I/O.
 */
#pragma once

#include "counters/system/cpu_counters.h"
#include "counters/system/deltas.h"

/* Zero-initialise it. */
typedef struct {
    uint64_t run[CORE_TYPES_MAX]; /* Nanoseconds. */
    SlotReading slots[CORE_TYPES_MAX][SLOTS];
    uint64_t missed;
    SwitchGap gap;
    /* The slots whose counts are partly estimated from other processes' rates. */
    uint64_t extrapolated;
} EventSums;

void event_sums_add_rows(EventSums *event_sums, SumsRows rows);
void event_sums_add_cpu(EventSums *event_sums, const CpuSums *sums, uint32_t core_type);

/* While counters are multiplexed, a brief process holds one for too little of its life to scale by,
 * or not at all. This fills its gaps at the rates of `peers`, the sum of all brief processes of its
 * name. */
void event_sums_extrapolate(EventSums *event_sums, const EventSums *peers);

/* What holds for every task in one interval. */
typedef struct {
    const CpuCounters *counters;
    EventSet whole; /* The events that were open throughout. */
    Notes doubt;
    Activities lacking; /* What this kernel does not count. */
    double seconds;     /* 0 if the kernel saw only some of the interval. */
} IntervalInfo;

/* Gives the task this interval of `events`. */
void event_sums_apply(const EventSums *event_sums, const IntervalInfo *interval, EventSet events,
                      Task *task);

/* The same for a task that the BPF program did not see run. */
void event_sums_apply_nothing(const IntervalInfo *interval, EventSet events, Task *task);
