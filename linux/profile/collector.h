/* Drives the sampling, a step at a time: attaching, emptying the rings, unwinding and naming. */
#pragma once

#include "base/error.h"
#include "profile/attachment.h"
#include "stacks/symbol_client.h"

/* A target that starts this many threads is sampled on each CPU. */
enum { FORKS_BEFORE_CPUS = 16 };

/* A request, with what the probe has found out about its selection. */
typedef struct {
    SamplingRequest request; /* Its selection's PIDs are not read. */
    Scope scope;             /* Of cpu-clock, and of time off the CPU. */
    size_t descriptor_limit;
    PidList processes; /* The selected ones. The collector takes the list over. */
    int32_t pid;       /* The one process or thread that was asked for; otherwise 0. */
    char target[64];   /* In words, such as "PID 42". */
    char notices[256]; /* Sentences, each with a space before it. */
} SamplingPlan;

typedef enum { COLLECTOR_ATTACHING, COLLECTOR_SAMPLING, COLLECTOR_STOPPED } CollectorState;

typedef struct {
    CollectorState state;
    SamplingPlan plan;
    Procfs procfs;
    Event event; /* The one that is really sampled. */
    SampleRings rings;
    uint64_t caches[CACHE_LEVELS];
    Attachment attachment;
    SampledTasks tasks;
    SymbolClient symbols;
    struct pollfd *awaited;

    bool busy; /* The next step has work to do at once. */
    double round_due;
    unsigned slowdowns;    /* How often the rate has been lowered. */
    uint64_t lowered_rate; /* Since then: samples a second or, off the CPU, switches a sample. */
    uint32_t slowed_round;
    bool ring_filled;                    /* A ring was found full in this round. */
    uint64_t lost_by_round, lost_by_set; /* By the end of the last round, and of the last set. */
    double last_sampled, last_counted; /* When coverage was last measured. The second may be NAN. */
    bool tried_cpus;                   /* It has tried to move the sampling to the CPUs. */
    bool events_ended;
    uint64_t sets;
    ProfileNotices notices;
    Buffer fallback;
    Error failure; /* Empty unless no thread could be attached. */
} Collector;

/* `collector` starts zeroed, must not move, and is to be closed whether or not this succeeds. It
 * returns 0 or a negative errno value. */
int collector_open(Collector *collector, const SamplingPlan *plan, Error *error);
void collector_close(Collector *collector);

/* The most that it will have open, as far as can be told now. */
size_t collector_descriptors(Collector *collector);

/* Waits for work, or until `wake` is readable, and does it. */
void collector_step(Collector *collector, int wake);
/* Ends the sampling, and names what is left until the steady clock passes `deadline`. */
void collector_finish(Collector *collector, double deadline);

/* The samples that have been named since the last call. The caller has the one reference. */
const SampleSet *collector_take_set(Collector *collector);
