/* Who waits for whom in one interval. It sorts the sleeps by process, names their wakers, and
 * decides which of them are behind a process that is itself held up. It does no I/O. */
#pragma once

#include "base/map.h"
#include "proc/entry.h"
#include "waits/sleeps.h"

typedef struct {
    Entry *entry;
    ThreadSleep *sleeps;
    size_t count;
    bool busy; /* For much of the time it runs, or waits for a CPU, a disk, a lock or a busy one. */
} WaitNode;

/* Zero-initialise it. */
typedef struct {
    WaitNode *nodes; /* One for each process, in the same order. */
    size_t count, capacity;
    Map by_pid;
    SleepList sorted;
} WaitGraph;

/* With `hides_unlisted`, a waker that is not among the processes is left out. */
void wait_graph_build(WaitGraph *graph, const EntryList *processes, const SleepList *sleeps,
                      bool hides_unlisted);

/* NULL if there is no such process. */
WaitNode *wait_graph_find(const WaitGraph *graph, int64_t pid);

void wait_graph_free(WaitGraph *graph);
