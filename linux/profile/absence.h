/* The time that one thread spends off the CPUs, in nanoseconds. Its switches say when it leaves and
 * returns, and whether it left to sleep. They do not say when it was woken, so the wait for a CPU
 * after waking comes from the scheduler's own sum, and is taken off the sleeps in equal parts. That
 * is why sleeps are booked in rounds. Zero-initialise an Absence. */
#pragma once

#include "stacks/tracer.h"

typedef enum { ABSENCE_UNKNOWN, ABSENCE_RUNNING, ABSENCE_ASLEEP, ABSENCE_WAITING } AbsenceState;

/* Where a thread sleeps: in a stack, or else in what /proc tells, or else somewhere. */
typedef struct {
    Trace *trace;
    const Function *call, *wchan;
} Bed;

typedef struct {
    Bed bed;
    Weight weight;
    bool ended;
} Nap;

typedef struct {
    AbsenceState state;
    uint64_t since;
    Bed bed;      /* Of the sleep that it is in, or about to begin. */
    bool counted; /* This absence has been booked as a sample. */
    bool woken;   /* It waits after a sleep, whose true length is known only once it runs. */
    bool has_run; /* In this round. */
    Nap *naps;    /* Of this round. */
    size_t nap_count, nap_capacity;
    Weight waited;   /* In this round. */
    uint64_t booked; /* Of the scheduler's sum. */
} Absence;

/* Drops the time since the last switch, and starts anew from a state that /proc shows. */
void absence_restart(Absence *absence, AbsenceState state, uint64_t time, uint64_t run_delay);
/* Takes over the bed's trace. */
void absence_set_bed(Absence *absence, Bed bed);
void absence_switch(Absence *absence, AbsenceState state, uint64_t time);
/* Ends the sleep of a thread that has been seen to wait for a CPU. */
void absence_wake(Absence *absence, uint64_t time);

/* Ends a round. `run_delay` is the scheduler's sum, or 0 if that is unknown. Sleeps that were not
 * sampled are spread over those that were. With a `now` of 0, no sleep is held back. */
void absence_book(Absence *absence, Tracer *tracer, const Function *thread, uint64_t now,
                  uint64_t run_delay);
void absence_free(Absence *absence);

static inline bool bed_is_known(Bed bed) {
    return bed.trace || bed.call || bed.wchan;
}
