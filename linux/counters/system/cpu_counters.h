/* Opens each event once on each CPU, and puts it into one of the BPF program's slots. */
#pragma once

#include "counters/perf_counter.h"
#include "counters/system/sched_program.h"
#include "events/cores.h"

typedef struct {
    BpfModule *program;
    CounterPool *pool;
    CpuState *cpus;
    size_t cpu_count;
    int (*descriptors)[SLOTS]; /* By CPU. -1 where there is none. */
    EventSet wanted, open;     /* They differ only if there are too few slots. */
    uint8_t slot_of[EVENT_MAX];
    Notes refusals[EVENT_MAX]; /* Why an event last failed to open on a CPU that is online. */
} CpuCounters;

void cpu_counters_init(CpuCounters *counters, BpfModule *program, CounterPool *pool,
                       const Cores *cores);

/* Opens and closes groups until just these are open. */
void cpu_counters_set(CpuCounters *counters, EventSet wanted);

/* Reopens those groups of `events` that use one of `slots`, as is needed after a CPU has been
 * offline. Returns whether there were any. */
bool cpu_counters_reopen(CpuCounters *counters, size_t cpu, uint64_t slots, EventSet events);

void cpu_counters_free(CpuCounters *counters);
