/* All the work of sampling, a step at a time: attaching, emptying the rings, tracing and naming. */
#pragma once

#include "base/error.h"
#include "profile/attachment.h"
#include "profile/merger.h"
#include "stacks/digest.h"
#include "stacks/naming.h"

typedef enum {
    COLLECTOR_ATTACHING,
    COLLECTOR_SAMPLING,
    COLLECTOR_NAMING,     /* Sampling is over. */
    COLLECTOR_NAMING_JIT, /* The perf maps are read once more. */
    COLLECTOR_DONE,
} CollectorState;

typedef struct {
    CollectorState state;
    ProfileRequest request; /* Without its PIDs. */
    int32_t pid;
    Procfs procfs;
    SamplingTarget target;
    Event event;
    Rings rings;
    Attachment attachment;
    Merger merger;
    Timeline timeline;
    Naming naming;
    struct pollfd *awaited;

    bool busy; /* The next step has work to do at once. */
    double round_due;
    unsigned slowdowns; /* How often the rate has been lowered. */
    uint32_t slowed_round;
    uint64_t lost_before;              /* At the end of the last round. */
    bool tried_cpus;                   /* To sample on each CPU. */
    double sampled, counted;           /* The weight of the samples, and what the events counted. */
    double last_sampled, last_counted; /* The running totals that those last grew from; or NAN. */
    bool events_ended;
    Caveats caveats;
    Buffer target_name, fallback;
} Collector;

/* `collector` starts zeroed, must not move, and is to be closed whether or not this succeeds. */
bool collector_open(Collector *collector, const ProfileRequest *request, const Event *event,
                    Scope scope, size_t descriptor_limit, Error *error);
void collector_close(Collector *collector);

/* The most that it will have open, as far as can be told now. */
size_t collector_descriptors(Collector *collector);

/* Waits for work, or until `wake` is readable, and does it. */
void collector_step(Collector *collector, int wake);

/* Once it has attached: whether that was to anything at all. */
bool collector_check(const Collector *collector, Error *error);

/* Ends the sampling. More steps name what is left, until the state is COLLECTOR_DONE. */
void collector_stop(Collector *collector);
/* Leaves what is left without names. */
void collector_give_up(Collector *collector);

Digest *collector_digest(const Collector *collector);
