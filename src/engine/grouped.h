/* A snapshot together with the groups of its processes. The groups' totals also cover the earlier
 * intervals that it has been advanced through. */
#pragma once

#include "engine/plan.h"
#include "table/verdict/judge_all.h"

/* Zero-initialise it. */
typedef struct {
    const Snapshot *snapshot; /* A reference. */
    GroupTotals grouping;
    Query basis; /* What the groups' members were chosen by. Its filter is its own, or NULL. */
    TaskList members;
} GroupedSnapshot;

/* In each of these, `events` are those whose counts the groups add up. */

/* The groups start again from the totals that their members have. */
void grouped_start(GroupedSnapshot *grouped, const Snapshot *snapshot, const Plan *plan,
                   EventSet events);
/* `snapshot` is the interval after the last. */
void grouped_advance(GroupedSnapshot *grouped, const Snapshot *snapshot, EventSet events);
/* `snapshot` is of the same interval as the last. */
void grouped_revise(GroupedSnapshot *grouped, const Snapshot *snapshot);
/* Starts the groups again if the plan has come to choose other members. */
void grouped_follow_plan(GroupedSnapshot *grouped, const Plan *plan, EventSet events);
/* Leaves it as new. */
void grouped_free(GroupedSnapshot *grouped);
