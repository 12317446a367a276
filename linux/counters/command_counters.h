/* Counting a command together with all its descendants, for its summary. */
#pragma once

#include "counters/perf_counter.h"
#include "model/task.h"

/* Zero-initialise it. */
typedef struct {
    PerfCounter *counters;
    Notes refusal; /* Why an event could not be opened; empty if all were. */
} CommandCounters;

/* `pid` must not have called exec yet. */
void command_counters_open(CommandCounters *command, CounterPool *pool, EventSet events, pid_t pid);

/* Puts the counts into `summary`, whose CPU time and duration must be set already. */
void command_counters_sum(CommandCounters *command, const CounterPool *pool, Task *summary);

void command_counters_close(CommandCounters *command, CounterPool *pool);
