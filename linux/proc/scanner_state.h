/* What the scanner keeps, for the files that work on it. */
#pragma once

#include "probe.h"
#include "proc/cgroup_moves.h"
#include "proc/memory_activity.h"
#include "proc/system_scan.h"
#include "proc/threads/thread_scan.h"

/* What must be read again after a process has run. `stat` has just been read, `maps` is long, and
 * moves to other cgroups are watched for. */
enum { SOURCES_OF_A_RUN = SOURCES_ALL & ~(SOURCE_STAT | SOURCE_REPLACED | SOURCE_CGROUP) };

typedef struct {
    Snapshot *snapshot; /* These three are the draft's. */
    const Needs *needs;
    EntryList *processes;
    TaskFiles files;
    SystemScan system;
    ThreadScan threads;
    Map by_pid;          /* The entries of live processes. */
    Map departed;        /* Those that have ended in this refresh. */
    SchedReport *report; /* During a refresh that has one. */
    PidList listed;

    CgroupMoves cgroup_moves;
    MemoryActivity memory_activity;
    Sources changed_asleep; /* What may have changed for any sleeper since the last refresh. */
    uint32_t idle_rate;     /* A sleeper has its turn once in this many refreshes. */
    size_t rereads_left;    /* How many more sleepers this refresh may read out of turn. */

    bool must_list;   /* A process may have been missed, so /proc is to be listed. */
    bool saw_deaths;  /* In this refresh a process has ended, or become a zombie. */
    size_t first_new; /* The index of the first process that this refresh has added. */
    size_t behind;    /* The processes before this index may have something deferred. */
    size_t prepared;  /* Those before this one are ready for the next refresh. */
    double last_uptime;
} Scanner;

static inline bool needs_any_source(const Needs *needs, Sources sources) {
    return (needs->wants.sources | needs->shown | needs->kept) & sources;
}

/* True for each task in one of every `rate` refreshes. The tasks are spread over those. */
static inline bool scanner_has_turn(const Scanner *scanner, const Task *task, uint32_t rate) {
    return ((uint32_t)task->key.pid + (uint32_t)scanner->snapshot->refreshes) % rate == 0;
}

/* Whether a task that is seen for the first time has started since the last refresh. Start times
 * and the uptime are rounded apart, and a process is listed a moment after it starts. */
static inline bool scanner_is_newborn(const Scanner *scanner, TaskKey key) {
    const double slack = 0.5;
    return scanner->snapshot->refreshes > 1 &&
           system_start_of(&scanner->snapshot->system, key) >= scanner->last_uptime - slack;
}

/* Alive, or ended in this refresh; NULL if it is neither. */
static inline Entry *scanner_parent_of(const Scanner *scanner, const Entry *child) {
    const Map *const places[] = {&scanner->by_pid, &scanner->departed};
    for (size_t i = 0; i < 2 && child->task->ppid != 0; i++) {
        Entry *parent = map_get(places[i], (uint64_t)child->task->ppid);
        if (parent && task_key_start(parent->task->key) <= task_key_start(child->task->key))
            return parent;
    }
    return NULL;
}
