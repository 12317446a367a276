/* What a feed is asked to measure. Nothing else flows back to it. */
#pragma once

#include "model/machine.h"
#include "model/samples.h"

#include <string.h>

typedef enum {
    THREADS_HIDDEN,
    THREADS_BESIDE, /* Rows for the threads of each process that has several, beside its own. */
    THREADS_ONLY,
} ThreadRows;

/* Which processes are watched. */
typedef struct {
    int32_t *pids; /* Only the processes that had these PIDs at the first refresh. */
    size_t pid_count;
    bool descendants; /* Also what descends from those, then or later. */
    bool by_user;
    uint32_t uid;
    const char *user_name; /* If not NULL, the user is known by this name and not by `uid`. */
    int32_t command;       /* If not 0, only this child of ours and what descends from us later. */
} Selection;

typedef struct {
    Sources sources;
    EventSet events;
    bool verdict; /* BOUND is needed. Its events depend on the CPU, so the plan adds them. */
} Wants;

/* What the profiler samples. */
typedef struct {
    uint32_t run; /* 0 for no sampling. A new number starts it anew. */
    /* Not always that of the table. With no PIDs, command or user it is the whole machine. */
    Selection selection;
    bool one_thread; /* Its one PID is a thread's ID, and only that thread is sampled. */
    Event event;     /* If it has no name, or cannot be sampled, cpu-clock takes its place. */
    CallGraph call_graph;
    bool off_cpu;  /* Where threads block, in place of any event. */
    bool accesses; /* Give each sample its instruction, its data and its wait for memory. */
    bool listings; /* With that, the code of the sampled functions too. */
    uint32_t rate; /* Samples a second; or 0 for as many as suit the call graph. */
    bool kept;     /* The samples go into history. */
    bool finished; /* Stop, and wait until every sample is named: at most 12 s. */
} SamplingRequest;

typedef struct {
    const Events *events; /* What the numbers in each EventSet stand for. It only grows. */
    Selection selection;
    Wants wants;   /* Of every watched process. */
    Sources shown; /* Of the rows that are shown, and of a new process before it can vanish. */
    /* Of every watched process, only for history or a recording. A sleeper's values of these may be
     * marked as unconfirmed rather than read again at once. */
    Sources kept;
    ThreadRows threads;
    /* One process whose threads are followed, and which also counts `focus_events`. */
    TaskKey focus;
    EventSet focus_events;
    /* The run is interactive, so slow work is done in slices between key presses. */
    bool responsive;
    Sources deferred;    /* These can wait for such slices. */
    bool cgroup_times;   /* Each cgroup's own account of its CPU time. */
    bool system_wide;    /* If the feed can. Its CountingSupport says whether it does. */
    bool describes_cpus; /* Where each of the snapshot's processors sits. */
    Facets facets;       /* Of the machine as a whole. */
    uint32_t idle_rate;
    double linger_seconds; /* How long a process stays after the refresh that saw it end. */
    SamplingRequest sampling;
    /* A few samples without callers or names, for history. They cost far less than a run of
     * `sampling`, and come in sets of RUN_OF_LEAVES. */
    bool leaf_samples;
} Needs;

#define RUN_OF_LEAVES UINT32_MAX

typedef enum {
    FILL_CHANGED, /* What may have changed because the task ran. */
    FILL_FRESH, /* Also, once a refresh, what can change while it sleeps, such as its nice value. */
    FILL_AGAIN, /* The same even if it has been done in this refresh. */
} Fill;

static inline bool selection_equal(const Selection *a, const Selection *b) {
    return a->pids == b->pids && a->descendants == b->descendants && a->by_user == b->by_user &&
           a->uid == b->uid && a->user_name == b->user_name && a->command == b->command;
}

static inline bool selection_has_user(const Selection *selection, const Task *process) {
    if (!selection->by_user)
        return true;
    if (!(process->known & SOURCE_OWNER))
        return false;
    return selection->user_name ? process->user && strcmp(process->user, selection->user_name) == 0
                                : process->uid == selection->uid;
}

static inline bool selection_covers(const Selection *selection, const Task *process) {
    return process->chosen && selection_has_user(selection, process);
}

static inline bool threads_have_rows(const Task *process, ThreadRows rows) {
    return rows == THREADS_ONLY || (rows == THREADS_BESIDE && process->thread_count > 1);
}
