/* The interface of a way of counting events: per process or system-wide. The live feed uses one at
 * a time, and passes it the snapshot after the scanner has updated that. */
#pragma once

#include "model/snapshot.h"
#include "proc/sched_report.h"

typedef struct Counting Counting;

typedef struct {
    /* Called when the needs change. It drops the counts of events that are no longer wanted. */
    void (*plan)(Counting *counting, const Needs *needs, Snapshot *snapshot);
    /* Gives the tasks their counts for the interval that has just ended. */
    void (*collect)(Counting *counting, Snapshot *snapshot);
    void (*close)(Counting *counting);

    /* The remaining functions may be NULL. */

    /* Ends the interval, before the scanner reads /proc. Returns which tasks ran, or NULL if that
     * is not known. */
    SchedReport *(*end_interval)(Counting *counting);
    /* Adds the exit records to that report. It is called after the scanner has read /proc, so that
     * the records cover every process that was no longer there. */
    void (*read_exits)(Counting *counting);
    /* Opens and closes counters until `deadline`. Returns whether work is left. */
    bool (*work)(Counting *counting, double deadline);
    /* Replaces the note `pending` where work() has since learnt why a counter cannot be opened.
     * Returns whether any note changed. */
    bool (*explain)(Counting *counting, Snapshot *snapshot);
    /* Attaches to a process that has not yet called exec, to count it from its first instruction.
     */
    void (*await_exec)(Counting *counting, const Task *process);
} CountingKind;

/* The first member of each one's own structure. */
struct Counting {
    const CountingKind *kind;
};
