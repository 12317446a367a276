/* Counter arithmetic: from the kernel's raw readings to scaled deltas and totals. */
#pragma once

#include "model/event.h"

/* What one group of events gained on one core type, summed over a process's threads. */
typedef struct {
    uint64_t enabled, running; /* Nanoseconds on a CPU; and of those, with a counter. */
    uint64_t counts[GROUP_EVENTS_MAX];
} Reading;

/* One event over some stretch of time. */
typedef struct {
    double parts[CORE_TYPES_MAX]; /* Scaled, by core type. */
    double enabled, running;      /* Seconds. */
    Notes notes; /* A total may hold NOTE_PARTIAL beside the reason why it is still missing. */
} Tally;

typedef struct {
    Tally delta, total;
    double seconds; /* The wall-clock time that `delta` covers. */
} Count;

/* The delta of member number `member` of a group that is open on the core types `opened`. */
Tally tally_from_readings(const Reading readings[CORE_TYPES_MAX], CoreTypes opened,
                          const Event *event, size_t member);

double tally_sum(const Tally *tally, CoreTypes core_types);

/* `ran` says that a missing delta leaves a gap in the total. */
void tally_accumulate(Tally *total, const Tally *delta, bool ran);
Notes notes_accumulate(Notes total, Notes delta, bool ran);

/* How much a count that should only rise has risen: 0 if it fell. */
static inline uint64_t count_gain(uint64_t before, uint64_t after) {
    return after > before ? after - before : 0;
}
