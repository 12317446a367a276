/* Timer samples of user mode with the general registers, from each CPU or from chosen threads.
 * Zero-initialise a TimerRings.
 *
 * An event on each CPU misses no thread and adds nothing to a context switch, but needs privilege.
 * Without that, only busy threads get an event. */
#pragma once

#include "profile/sample_rings.h"

enum { TIMER_THREADS_MAX = 64 };

typedef struct {
    pid_t tid;
    double last_sampled; /* On the steady clock. */
    uint64_t ring_head;  /* Where the kernel had written to by then. */
} TimedThread;

typedef struct {
    SampleRings rings;
    bool on_cpus;
    TimedThread threads[TIMER_THREADS_MAX]; /* Otherwise, one for each ring. */
} TimerRings;

/* These return 0 or a negative errno value. `period` is in seconds of CPU time. */
int timer_rings_add_cpus(TimerRings *timers, double period);
/* `tid` is 0 for the calling thread. */
int timer_rings_add_thread(TimerRings *timers, pid_t tid, double period);
bool timer_rings_has_thread(const TimerRings *timers, pid_t tid);

/* Visits what has come, and closes the rings of threads that have been silent for a while. */
void timer_rings_drain(TimerRings *timers, RecordVisitor *visit, void *context);
void timer_rings_close(TimerRings *timers);
