/* Opens the counters that tasks lack. It works in short slices, so that it never delays a key
 * press. */
#pragma once

#include "counters/tracker.h"

typedef struct {
    Entry *entry;
    double ran_at;
} EvictionCandidate;

/* Set `tracker`, and zero the rest. */
typedef struct {
    Tracker *tracker;
    const EntryList *processes;
    EntryList queue; /* Tasks that need counters: the active ones, busiest first, then sleepers. */
    size_t next;
    /* How many processes, from the start of the list, are still to be searched for sleepers. */
    size_t unqueued;
    bool cut_short; /* The last refresh interrupted the queue, so a sleeper may be half attached. */
    /* Tasks whose counters can be taken away, idlest first. NULL until descriptors run out. */
    EvictionCandidate *candidates;
    size_t candidate_count, next_candidate;
} Attacher;

/* Queues the tasks that lack counters. The queue is valid until the next refresh. */
void attacher_plan(Attacher *attacher, const EntryList *processes);

/* Opens and closes counters until `deadline`. Returns whether work is left. */
bool attacher_work(Attacher *attacher, double deadline);

/* Attaches to a task that has yet to exec, so that it is counted from its first instruction. */
void attacher_await_exec(Attacher *attacher, Entry *entry);

void attacher_free(Attacher *attacher);
