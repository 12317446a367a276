/* The perf events that write into the rings.
 *
 * Each thread gets one event for each CPU, which the threads and children that it starts inherit.
 * An inherited event begins with a whole period to run, so it misses a thread that ends sooner.
 * An event on each CPU misses nothing, but needs privilege and interrupts every other process too.
 * When such events take the samples, those on the threads only count and report forks and mappings.
 */
#pragma once

#include "profile/sample_rings.h"
#include "profile/sampled_tasks.h"

typedef struct {
    pid_t pid, tid;
    bool running;
    uint64_t run_time;
} PendingThread;

typedef enum {
    ATTACHMENT_LISTING, /* Threads are listed again, to find those that started too early to
                           inherit. */
    ATTACHMENT_SETTLED,
    ATTACHMENT_UNSETTLED, /* New threads were still appearing at the last listing. */
} AttachmentState;

typedef struct {
    int *items;
    size_t count, capacity;
} EventDescriptors;

/* Set the first group of members, and zero the rest. */
typedef struct {
    const SampleRings *rings;
    SampledTasks *tasks;
    size_t descriptor_limit;
    PidList processes;  /* Those to attach to. It takes the list over. */
    pid_t only_thread;  /* Or 0. */
    bool whole_machine; /* Then `processes` only introduces the threads that sleep throughout. */
    bool from_exec;     /* The one process is sampled from its next exec. */

    AttachmentState state;
    unsigned listings;
    Map seen; /* By thread while it is listing, and by process afterwards. */
    PendingThread *queue;
    size_t next, queue_length, queue_capacity;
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
 * the descriptors do not suffice, the busiest threads get them. `now` is in nanoseconds. */
bool attachment_work(Attachment *attachment, double deadline, uint64_t now);

/* Takes over a newer list of processes, and attaches to those that have inherited no events. It
 * also closes the events of threads that have ended. */
void attachment_update(Attachment *attachment, PidList processes);

/* Starts to replace every event, after the rings' attributes have changed. Even for the period,
 * PERF_EVENT_IOC_PERIOD would skip the inherited events, and a clock's samples would go on
 * reporting the old period. */
void attachment_renew(Attachment *attachment);

/* Moves the sampling to an event on each CPU, if that is allowed. */
void attachment_move_to_cpus(Attachment *attachment);

/* The sum of the events' counts, whether or not those were sampled. Renewing disturbs it. */
uint64_t attachment_count(const Attachment *attachment);

/* Whether the kernel has taken every event off its thread, as at an exit or a setuid exec. */
bool attachment_has_ended(const Attachment *attachment);
void attachment_close(Attachment *attachment);
