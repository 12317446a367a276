/* One group of perf events, counted on one task. The group is opened once for each thread and core
 * type, and each such copy is called an instance. */
#pragma once

#include "model/count.h"
#include "proc/procfs.h"

typedef struct PerfCounter PerfCounter;
typedef struct AttachProgress AttachProgress;

typedef enum {
    TARGET_THREAD,
    TARGET_PROCESS, /* All threads, and no children. */
    /* The same before Linux 5.13, where new threads cannot inherit a counter.
       perf_counter_follow_threads() attaches to them. */
    TARGET_LISTED_THREADS,
    TARGET_DESCENDANTS,
} CounterTarget;

/* What all counters share. */
typedef struct {
    const Procfs *procfs;
    const Events *events;
    size_t used, budget; /* Descriptors. */
    bool inherits_threads;
    bool saw_detached; /* Some task has lost or been denied its counters, as after a setuid exec. */
} CounterPool;

struct PerfCounter {
    PerfCounter *next;
    EventSet group;
    AttachProgress *opening; /* NULL once it is attached. */
    /* For each instance: the thread ID, the core type, and a descriptor for each event. */
    int32_t *instances;
    uint32_t instance_count;
    pid_t pid;
    uint8_t core_types;
    uint8_t target;           /* A CounterTarget. */
    bool from_exec;           /* It stays off until the task calls exec. */
    bool partial;             /* Some thread may not be covered. */
    uint8_t state;            /* A CounterState, which the tracker keeps. */
    uint8_t partial_readings; /* How often the tracker has read it while it was partial. */
    /* The highest sums so far, for each core type: time enabled, time running, and each member. */
    uint64_t last_sums[];
};

/* The events to open for `wanted`: those that can be counted, with the rest of their groups. */
static inline EventSet perf_counter_events(const Events *events, EventSet wanted) {
    const EventSet countable = events_countable(events);
    return events_with_groups(wanted & countable) & countable;
}

/* The descriptors that `group` takes for each thread. */
size_t perf_counter_cost(const Events *events, EventSet group);

size_t perf_counter_descriptors(const PerfCounter *counter);

PerfCounter *perf_counter_new(const Events *events, EventSet group, pid_t pid,
                              CounterTarget target);

/* Returns 0 once attached, -EINPROGRESS if the steady clock passed `deadline` first, or why it
 * failed. */
int perf_counter_attach(PerfCounter *counter, CounterPool *pool, double deadline);

/* For TARGET_LISTED_THREADS. Returns whether every thread was covered already. */
bool perf_counter_follow_threads(PerfCounter *counter, CounterPool *pool);

/* Gives each event's gain since the last reading. A failure loses nothing, since the next reading
 * includes that gain. */
int perf_counter_delta(PerfCounter *counter, const CounterPool *pool,
                       Tally deltas[GROUP_EVENTS_MAX]);

/* Returns false, and must be called again, if `deadline` passed before all descriptors were closed.
 */
bool perf_counter_delete(PerfCounter *counter, CounterPool *pool, double deadline);
