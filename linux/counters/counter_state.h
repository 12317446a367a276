/* The states of a counter, and how far each of its readings can be trusted. No I/O. */
#pragma once

#include "model/value.h"

typedef enum {
    COUNTER_OPENING,  /* Not every thread has its descriptors yet. */
    COUNTER_ARMED,    /* It starts at the task's next exec. */
    COUNTER_LATE,     /* It was attached after the task had already run in this interval. */
    COUNTER_COUNTING, /* It has counted everything since the last refresh. */
    COUNTER_UNREAD,   /* The last reading failed, so the next covers two intervals. */
    COUNTER_STALLED,  /* The task used CPU time, but the counter's enabled time did not move. */
    COUNTER_DETACHED, /* The kernel has detached it from the task. It must be replaced. */
    COUNTER_BROKEN,   /* It must be replaced for another reason. */
} CounterState;

typedef enum { READING_SKIPPED, READING_FAILED, READING_TAKEN } ReadingOutcome;

/* What was seen of a task and its counter in one interval. */
typedef struct {
    ReadingOutcome outcome; /* The reading is skipped if the task did not run. */
    double enabled;         /* Seconds for which the counter was enabled. */
    double cpu_seconds; /* CPU time that the task is known to have used since the last reading. */
    bool exiting;       /* An exiting task's counters stop before its CPU clock does. */
    bool lost_at_exec;
    bool uncovered;        /* Some thread may not have been counted. */
    bool just_wanted;      /* The event was asked for during this interval. */
    bool totals_restarted; /* The totals were reset at the start of this interval. */
} Observation;

/* The counter's next state, and the notes that the reading adds to the delta and to the total. */
typedef struct {
    CounterState next;
    Notes delta, total;
} CounterTransition;

CounterTransition counter_transition(CounterState state, const Observation *seen);

static inline bool counter_needs_replacing(CounterState state) {
    return state == COUNTER_DETACHED || state == COUNTER_BROKEN;
}

/* Whether a counter that was enabled for `enabled` seconds must have missed some of `cpu_seconds`.
 * The margin is wide, because the counter of a task that often wakes is enabled for only half of
 * its CPU time. */
static inline bool counter_fell_short(double enabled, double cpu_seconds) {
    return cpu_seconds > 4 * enabled + 0.02;
}

/* The note for the values of a counter that failed to open with this error. */
Notes counter_refusal(int error);
