/* Makes one snapshot of several consecutive ones, or one whose totals began later than theirs. */
#pragma once

#include "history/cgroup_join.h"
#include "history/ended_merge.h"
#include "model/snapshot.h"

typedef struct JoinedTask JoinedTask;

typedef struct {
    JoinedTask **items;
    size_t count, capacity;
} JoinedList;

/* Zero-initialise it. */
typedef struct {
    EndedProcesses ended; /* The owner sets it. */
    size_t newly_ended;   /* Since ended processes were last merged. */
    Snapshot draft;       /* Its lists of tasks are empty. */
    size_t parts;         /* Added since joiner_begin(). */
    bool own_totals;      /* Totals are summed here, and not taken from the parts. */
    double part_start;    /* Of the last part, in seconds into the joined interval. */
    uint64_t serial;      /* Of the last part. */
    JoinedList processes, processors;
    Map tasks; /* JoinedTask, by slot. */
    Cpu *cpus;
    CgroupJoin cgroups;
} Joiner;

/* Starts the next joined interval. Tasks that have gone are forgotten. */
void joiner_begin(Joiner *joiner);
/* `part` must follow the last one that was added. Unless it is selective, or the first since
 * joiner_begin(), it may leave out the tasks that have not changed. */
void joiner_add(Joiner *joiner, const Snapshot *part);
/* The parts since joiner_begin() as one. The caller gets a reference. */
const Snapshot *joiner_snapshot(Joiner *joiner);

void joiner_restart_totals(Joiner *joiner);
/* Leaves it as new. */
void joiner_free(Joiner *joiner);
