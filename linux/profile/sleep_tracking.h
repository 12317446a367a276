/* For a profile off the CPU: keeps each thread's OffCpu right, from its switch records and, where
 * those are lost or say too little, from /proc. Times are in nanoseconds. */
#pragma once

#include "profile/tracked_task.h"

/* The thread's state is unknown until its next switch. */
void sleep_tracking_reset(SampledTasks *tasks, TrackedThread *thread);
/* Takes the thread's state, and the site of its sleep, from /proc. */
void sleep_tracking_restart(SampledTasks *tasks, TrackedThread *thread, uint64_t now);

void sleep_tracking_take_switch(SampledTasks *tasks, TrackedThread *thread,
                                const RingRecord *record);
/* The thread goes to sleep at `site`, in `call`. This takes over the site's stack. */
void sleep_tracking_set_site(SampledTasks *tasks, TrackedThread *thread, SleepSite site,
                             const SleepCall *call, uint64_t time);
/* The thread releases a lock. Returns how much waiting is to be charged to the release's own stack:
 * 0 if nobody waited, or if this has charged it to a sleep in which the thread held the lock. */
uint64_t sleep_tracking_take_release(SampledTasks *tasks, TrackedThread *thread,
                                     const SleepCall *call, uint64_t time);

/* Calls off_cpu_flush(), unless the profile is on the CPU. */
void sleep_tracking_flush(SampledTasks *tasks, TrackedThread *thread, uint64_t now,
                          uint64_t run_delay);
/* Adds every thread's time off the CPUs until `now`. */
void sleep_tracking_end_round(SampledTasks *tasks, uint64_t now);
/* Forgets the waiters for locks that have woken or ended. */
void sleep_tracking_sweep_waiters(SampledTasks *tasks);
