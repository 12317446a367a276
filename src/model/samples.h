/* The samples of an interval. They come in sets, each of about a fifth of a second. A set has its
 * own table of stacks, so it can be kept, stored or dropped alone. Once the sampler has handed a
 * set over nothing changes it, and any thread may hold a reference. */
#pragma once

#include "model/sample_access.h"
#include "model/stack_table.h"
#include "model/task.h"

#include <stdatomic.h>

typedef enum {
    CALL_GRAPH_NONE, /* Only the sampled function. */
    CALL_GRAPH_AUTO, /* Unwind tables where code has them, and frame pointers elsewhere. */
    CALL_GRAPH_FP,
    CALL_GRAPH_DWARF,
} CallGraph;

typedef enum { WEIGHT_EVENTS, WEIGHT_NANOSECONDS, WEIGHT_MICROSECONDS } WeightUnit;

typedef struct {
    uint64_t samples; /* 0 for the rest of a sleep that has been counted already. */
    uint64_t events;  /* In the set's unit. */
    uint64_t waited;  /* The part of `events` that is estimated to be a wait for memory. */
} Weight;

/* A thread, with its names at the time. A short-lived one is in no snapshot's list of processes. */
typedef struct {
    TaskKey process; /* Its start is 0 if it had ended before that could be read. */
    int32_t thread;
    char process_name[COMM_MAX], thread_name[COMM_MAX];
} SampledTask;

typedef struct {
    double
        time; /* On the steady clock. It can be before the interval, since naming takes a while. */
    const Stack *stack;
    Weight weight;
    uint64_t data_address;      /* What a page fault touched; 0 if unknown. */
    const SampleAccess *access; /* In the set's table. NULL unless the request asked for it. */
    uint32_t task;              /* Its index in the set's `tasks`. */
} Sample;

/* A name that a perf map has given to code that earlier samples, in any set, show by `jit_id`. */
typedef struct {
    uint64_t jit_id;
    const Location *location;
} JitName;

/* How the sampling stands at the end of a set. Texts are in the set's table. */
typedef struct {
    uint32_t run;        /* Of the SamplingRequest. */
    uint64_t sequence;   /* The sets of a run are numbered from 0. */
    const char *failure; /* Why nothing can be sampled; or NULL. */
    bool attached;       /* Every thread that was there at the start has been tried. */
    int32_t pid;         /* From here to `unit` they are as in a Profile. */
    const char *target, *event, *scope, *fallback, *notices;
    uint8_t precise;
    CallGraph call_graph;
    bool off_cpu;
    WeightUnit unit;
    bool misses_short_threads; /* Many threads start, and events on each CPU are not allowed. */
    AccessSource accesses;
    uint64_t caches[CACHE_LEVELS]; /* Bytes, from L1; 0 if unknown. Only with `accesses`. */
} SamplingState;

typedef struct {
    atomic_uint references;
    SamplingState state;
    StackTable table;
    Sample *samples;
    size_t count, capacity;
    SampledTask *tasks;
    size_t task_count, task_capacity;
    JitName *jit_names;
    size_t jit_name_count, jit_name_capacity;
    uint64_t lost;           /* These three are as in a Profile, */
    double counted, sampled; /* for the time since the set before. */
} SampleSet;

/* It holds a reference to each. Zero-initialise it. */
typedef struct {
    const SampleSet **items;
    size_t count, capacity;
} SampleSets;

/* The caller has the one reference. */
SampleSet *sample_set_new(void);
const SampleSet *sample_set_hold(const SampleSet *set);
void sample_set_release(const SampleSet *set);

/* Takes over the caller's reference. */
void sample_sets_add(SampleSets *sets, const SampleSet *set);
void sample_sets_free(SampleSets *sets);

static inline void weight_add(Weight *sum, Weight weight) {
    sum->samples += weight.samples;
    sum->events += weight.events;
    sum->waited += weight.waited;
}
