/* Counting a command together with all its descendants, for its summary. */
#pragma once

#include "counters/perf_counter.h"
#include "proc/entry.h"

/* Zero-initialise it. */
typedef struct {
    PerfCounter *counters;
    Notes refusal; /* Why an event could not be opened; empty if all were. */
    /* What the refreshes saw of the tree. The summary must not be less. */
    double seen[ACTIVITY_COUNT];
    uint64_t seen_resident_bytes;
} CommandCounters;

/* `pid` must not have called exec yet. */
void command_counters_open(CommandCounters *command, CounterPool *pool, EventSet events, pid_t pid);

/* Call it after each refresh while there is a command. */
void command_counters_observe(CommandCounters *command, const EntryList *processes);

/* Completes `summary`, which must have the kernel's accounts and its duration already. */
void command_counters_sum(CommandCounters *command, const CounterPool *pool, Task *summary);

void command_counters_close(CommandCounters *command, CounterPool *pool);
