/* Each CPU as a task of its own, which holds the counts of all that ran there. */
#pragma once

#include "counters/system/event_sums.h"
#include "model/snapshot.h"

typedef struct {
    const Task *task;
    bool located;
    /* The first CPU of its core, and of its last-level cache; -1 if that is not known. */
    int32_t core, cache;
} Processor;

typedef struct {
    Processor *items;
    size_t count;
    const Cores *cores;
} Processors;

void processors_init(Processors *processors, size_t count, const Cores *cores);

/* Reads the CPU's topology on the first call, and describes it in the task's command. */
const Processor *processors_locate(Processors *processors, size_t cpu, uint32_t core_type);

/* Gives a CPU's task its interval, and adds the task to the snapshot. */
void processors_add_interval(Processors *processors, size_t cpu, const CpuState *state,
                             uint32_t side, const IntervalInfo *interval, Snapshot *snapshot);

/* Brings the snapshot's list up to date after records have been edited. */
void processors_relist(const Processors *processors, Snapshot *snapshot);

void processors_free(Processors *processors);
