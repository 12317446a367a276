/* The perf events that write into the rings.
 *
 * Each thread gets one event for each CPU, which the threads and children that it starts inherit.
 * An inherited event begins with a whole period to run, so it misses a thread that ends sooner.
 * An event on each CPU misses nothing, but needs privilege and interrupts every other process too.
 * When such events take the samples, those on the threads only count and report forks and mappings.
 */
#pragma once

#include "profile/rings.h"
#include "profile/target.h"
#include "profile/timeline.h"

typedef struct {
    pid_t pid, tid;
    bool running;
    uint64_t run_time;
} Prospect;

typedef enum {
    ATTACHMENT_LOOKING, /* For threads that started before their creator was attached. */
    ATTACHMENT_SETTLED,
    ATTACHMENT_UNSETTLED, /* New threads were still appearing at the last look. */
} AttachmentState;

typedef struct {
    int *items;
    size_t count, capacity;
} EventDescriptors;

/* Set the first four members, and zero the rest. */
typedef struct {
    const SamplingTarget *target;
    const Rings *rings;
    Procfs *procfs;
    size_t descriptor_limit;

    AttachmentState state;
    unsigned looks;
    Map seen; /* By thread while it is looking, and by process afterwards. */
    Prospect *prospects;
    size_t next, prospect_count, prospect_capacity;
    EventDescriptors on_threads, on_cpus;
    EventDescriptors retired; /* They go on sampling until their replacements are open. */
    uint64_t closed_count;    /* What the events of ended threads had counted. */
    size_t threads;           /* That are sampled. */
    size_t left_out;          /* Threads that got no events, for the reason in `refusal`. */
    int refusal;              /* A negative errno value. */
} Attachment;

/* Quickly finds whether anything can be sampled, and starts on the whole machine. Returns 0 or a
 * negative errno value. */
int attachment_begin(Attachment *attachment);

/* Attaches threads until the steady clock passes `deadline`, and returns whether more are left. If
 * the descriptors do not suffice, the busiest threads get them. `now` is on the records' clock. */
bool attachment_work(Attachment *attachment, Timeline *timeline, double deadline, uint64_t now);

/* Finds the processes that have come to belong to the user without descending from one that did,
 * and closes the events of those that have ended. */
void attachment_look_again(Attachment *attachment, const Timeline *timeline);

/* Starts to replace every event, after the rings' period has changed. PERF_EVENT_IOC_PERIOD would
 * skip the inherited events, and a clock's samples would go on reporting the old period. */
void attachment_renew(Attachment *attachment, Timeline *timeline);

/* Moves the sampling to an event on each CPU, if that is allowed. */
void attachment_move_to_cpus(Attachment *attachment, Timeline *timeline);

/* The sum of the events' counts, whether or not those were sampled. Renewing resets it. */
uint64_t attachment_count(const Attachment *attachment);

/* Whether the kernel has taken every event off its thread, as at an exit or a setuid exec. */
bool attachment_has_ended(const Attachment *attachment);
void attachment_close(Attachment *attachment);
