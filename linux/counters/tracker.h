/* Which task holds which counters, and what they counted in each interval. */
#pragma once

#include "base/map.h"
#include "counters/counter_state.h"
#include "counters/perf_counter.h"
#include "probe.h"

/* The part of Needs that says which tasks count which events. Each set holds only whole groups that
 * can be counted. */
typedef struct {
    EventSet events, focus_events;
    TaskKey focus;
    ThreadRows threads;
    bool by_name; /* The watched processes were named one by one. */
} CounterNeeds;

/* The counters of one task, or why it was refused them. Most sleepers have no such record. */
typedef struct {
    TaskKey key;
    PerfCounter *counters; /* The newest first. Only that one can still be opening. */
    EventSet held;         /* The events whose counters are attached. */
    /* Events that are not tried again until the task runs and `retry_at` has come. */
    EventSet refused;
    double read_at; /* When its counters were read in the last refresh; 0 if they were not. */
    double ran_at;
    /* An upper bound on its CPU time when its counters were last read or attached. */
    double cpu_seconds;
    Notes refusal;        /* Why the last attempt to attach failed. */
    uint32_t retry_at;    /* The number of a refresh. */
    uint32_t credentials; /* The digest of its Credentials when it was attached. */
    uint32_t seen_at;     /* The last refresh that had the task. */
} TaskCounters;

/* Set `pool`, and zero the rest. */
typedef struct {
    CounterPool *pool;
    CounterNeeds needs;
    CounterNeeds collected; /* `needs` as it was at the last refresh. */
    double collected_at;
    uint32_t refresh;
    size_t seen;          /* How many of `tasks` this refresh has had so far. */
    Map tasks;            /* TaskCounters, by task_slot(). */
    EntryList refused;    /* Tasks refused since the last refresh, whose notes do not say so yet. */
    PerfCounter *retired; /* Counters that are no longer read, and are still to be closed. */
} Tracker;

/* The events that the task should count. */
EventSet counter_needs_of(const CounterNeeds *needs, const Entry *entry);

void tracker_plan(Tracker *tracker, const Draft *draft);
void tracker_collect(Tracker *tracker, const Draft *draft);
/* Replaces the note `pending` where the attacher has since learnt why a counter cannot be opened.
 * Returns whether any note changed. */
bool tracker_explain(Tracker *tracker);
void tracker_free(Tracker *tracker);

/* For the attacher. */

/* NULL if the task has no record. */
TaskCounters *tracker_find(const Tracker *tracker, const Task *task);
TaskCounters *tracker_find_or_add(Tracker *tracker, const Entry *entry);

/* An upper bound on the CPU time that the task has used by now. */
double tracker_cpu_bound(const Entry *entry);

/* Moves the task's counters to `retired`, except those of `kept`. Its totals stay. */
void tracker_retire(Tracker *tracker, TaskCounters *tracked, EventSet kept);

/* Notes that `events` could not be opened, and are not to be tried for `wait` refreshes. */
void tracker_refuse(Tracker *tracker, Entry *entry, EventSet events, Notes why, uint32_t wait);

/* Returns whether all retired counters are closed. */
bool tracker_close_retired(Tracker *tracker, double deadline);
