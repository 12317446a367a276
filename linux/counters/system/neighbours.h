/* Which process had the CPU while a task waited, and which ran near the focused process. */
#pragma once

#include "counters/system/processors.h"
#include "probe.h"

/* Zero-initialise it. */
typedef struct {
    struct Delay *delays;
    size_t delay_count, delay_capacity;
    Neighbour *items;
    size_t capacity;
    bool others_hidden; /* As in the SchedReport. */
} Neighbours;

/* Sets `waits_for` of the tasks that waited, from the entries of the map `waits`. */
void neighbours_set_waits_for(Neighbours *neighbours, BpfBatch waits, const Deltas *deltas,
                              const Draft *draft);

/* Lists the neighbours of `focus` in the snapshot. Call it after neighbours_set_waits_for(), with
 * every CPU located. */
void neighbours_list(Neighbours *neighbours, TaskKey focus, const Deltas *deltas,
                     const Processors *processors, Snapshot *snapshot);

void neighbours_free(Neighbours *neighbours);
