/* Another interval to compare the shown one with, and which of its processes is which. */
#pragma once

#include "table/groups/group.h"

/* Zero-initialise it. */
struct Baseline {
    const Snapshot *snapshot; /* A reference; NULL while there is no baseline. */
    Events *events;           /* As they were counted then. */

    /* Set by baseline_match(), for the shown snapshot. */
    Map counterparts;  /* From a shown or vanished process to the baseline's. */
    TaskList vanished; /* References to records that have ended and use nothing. */
    Map vanished_set;  /* The same, by address. */

    GroupTotals grouping; /* The baseline's groups, which the table keeps up to date. */
};

/* With a NULL snapshot there is no baseline any more. */
void baseline_set(Baseline *baseline, const Snapshot *snapshot, const Events *events);

/* Pairs each process of `shown` with the same process in the baseline or, after a restart, with one
 * that had its command and cgroup. Those of the baseline that are left over have vanished. A
 * process that has just ended counts as vanished unless `with_ended`. */
void baseline_match(Baseline *baseline, const Context *shown, bool with_ended);

/* The baseline's record of a process or a thread; NULL for one that is new. */
const Task *baseline_counterpart(const Baseline *baseline, const Task *task);

/* Whether a process is one of `vanished`. */
bool baseline_has_vanished(const Baseline *baseline, const Task *process);
