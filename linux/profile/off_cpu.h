/* The time that one thread spends off the CPUs, in nanoseconds. Its switch records say when it
 * leaves and returns, and whether it left to sleep. They do not say when it was woken, so the wait
 * for a CPU after waking comes from the scheduler's run delay, and is taken off the sleeps in equal
 * parts. That is why sleeps are collected for a round before they become samples. Zero-initialise
 * an OffCpu. */
#pragma once

#include "stacks/unwinder.h"

typedef enum { OFF_CPU_UNKNOWN, OFF_CPU_RUNNING, OFF_CPU_ASLEEP, OFF_CPU_WAITING } OffCpuState;

/* Where a thread sleeps. Any part may be NULL. */
typedef struct {
    PendingStack *stack;
    const char *calls[2]; /* With no stack: its system call and its WCHAN. */
    SleepCall call;       /* With no stack. */
} SleepSite;

typedef struct {
    SleepSite site;
    Weight weight;
    uint64_t until;
    bool ended;
} SleepPart;

typedef struct {
    OffCpuState state;
    uint64_t since;
    SleepSite site;    /* Of the sleep that it is in, or about to begin. */
    bool counted;      /* The time since its last switch has been counted as a sample. */
    bool woken;        /* It waits after a sleep, whose true length is known only once it runs. */
    bool has_run;      /* In this round. */
    SleepPart *sleeps; /* Of this round. */
    size_t sleep_count, sleep_capacity;
    Weight waited;            /* For a CPU, in this round. */
    uint64_t accounted_delay; /* How much of the run delay has been counted as waiting. */
} OffCpu;

/* Drops the time since the last switch, and starts anew from a state that /proc shows. */
void off_cpu_restart(OffCpu *off_cpu, OffCpuState state, uint64_t time, uint64_t run_delay);
/* Takes over the site's stack. */
void off_cpu_set_site(OffCpu *off_cpu, SleepSite site);
void off_cpu_switch(OffCpu *off_cpu, OffCpuState state, uint64_t time);
/* Ends the sleep of a thread that has been seen to wait for a CPU. */
void off_cpu_wake(OffCpu *off_cpu, uint64_t time);

/* Ends a round, and adds its time as samples. `run_delay` is 0 if unknown. Sleeps that have no site
 * are spread over those that have. With a `now` of 0 the thread is leaving, and nothing is kept
 * back. */
void off_cpu_flush(OffCpu *off_cpu, Unwinder *unwinder, const SampledTask *task, uint64_t now,
                   uint64_t run_delay);
void off_cpu_free(OffCpu *off_cpu);

static inline bool sleep_site_is_known(SleepSite site) {
    return site.stack || site.calls[0] || site.calls[1];
}
