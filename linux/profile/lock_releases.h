/* Finds who held a lock. A thread that releases a contended lock calls futex() to wake a waiter, so
 * a tracepoint on that call samples its stack. */
#pragma once

#include "base/map.h"
#include "stacks/sleep_objects.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Zero-initialise it. */
typedef struct {
    uint64_t tracepoint; /* 0 if releases are not sampled. */
    Map event_ids;
    Map queues;      /* The waiters, by process and lock. */
    bool incomplete; /* Some thread has no events. */
} LockReleases;

typedef struct {
    uint64_t nanoseconds; /* Of all the waiters together. */
    uint64_t since;
} LockWaiting;

/* Whether the thread is still in the sleep that it began at that time. */
typedef bool SleepCheck(const void *context, pid_t tid, uint64_t began);

/* Finds the tracepoint, if that is allowed. */
void lock_releases_enable(LockReleases *releases);
/* Opens an event that samples as `like` does, into the same ring. Returns its descriptor, or -1. */
int lock_releases_open(LockReleases *releases, struct perf_event_attr like, pid_t tid, int cpu,
                       int ring);

void lock_releases_add_waiter(LockReleases *releases, const SleepCall *call, pid_t tid,
                              uint64_t time);
/* The waiting for the call's lock since its last release. */
LockWaiting lock_releases_take(LockReleases *releases, const SleepCall *call, uint64_t time,
                               SleepCheck *is_asleep, const void *context);
/* Forgets the waiters that have woken. */
void lock_releases_sweep(LockReleases *releases, SleepCheck *is_asleep, const void *context);
void lock_releases_free(LockReleases *releases);
