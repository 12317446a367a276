/* What a task, or a sum of tasks, has used: the kernel's accounts and the counts of events. */
#pragma once

#include "model/count.h"

/* What the kernel accounts for every task. Times are in seconds, and I/O is in bytes. Recordings
 * use the names. */
/* clang-format off */
#define ACTIVITIES(ROW)                                                                            \
    ROW(CPU, "cpu")                                                                                \
    ROW(FAULTS, "faults")                                                                          \
    ROW(MAJOR_FAULTS, "major_faults")                                                              \
    ROW(SYSTEM, "system")       /* The part of ACTIVITY_CPU in kernel mode. */                     \
    ROW(WAIT, "wait")           /* Runnable, but not running. */                                   \
    ROW(SWITCHES, "switches")                                                                      \
    ROW(MIGRATIONS, "migrations")                                                                  \
    ROW(READ, "read")                                                                              \
    ROW(WRITE, "write")                                                                            \
    ROW(BLOCKED, "blocked")     /* In state D. It is an estimate, and comes with SOURCE_WAIT. */   \
    ROW(NET_IN, "net_in")       /* Payload on IP sockets. */                                       \
    ROW(NET_OUT, "net_out")                                                                        \
    ROW(THROTTLED, "throttled") /* The part of ACTIVITY_WAIT that is due to a cgroup's quota. */   \
    ROW(MEMORY_WAIT, "memory_wait") /* An estimated part of the user time. */

#define AS_ACTIVITY_ID(id, name) ACTIVITY_##id,
typedef enum {
    ACTIVITIES(AS_ACTIVITY_ID)
    ACTIVITY_COUNT,
    ACTIVITY_FIRST_SUMMED = ACTIVITY_WAIT,       /* From here on, few screens need them. */
    ACTIVITY_FIRST_DERIVED = ACTIVITY_NET_IN,    /* From here on, probes add them after the scan. */
} ActivityId;
/* clang-format on */

extern const char *const activity_names[ACTIVITY_COUNT];

typedef struct {
    double delta, total;
    Notes notes, total_notes;
} Activity;

typedef uint32_t Activities; /* Bit i stands for activity i. */
_Static_assert(ACTIVITY_COUNT <= 8 * sizeof(Activities), "an Activities has a bit for each one");

/* It owns `counts`, and holds a reference to `summed`. They are const so that a const Usage cannot
 * be changed through them. */
typedef struct {
    double
        seconds; /* The wall-clock time that the activities' deltas cover; 0 if they are all 0. */
    Activity activities[ACTIVITY_FIRST_SUMMED];
    const Activity *summed; /* Those from ACTIVITY_FIRST_SUMMED on; NULL until one is measured. */

    EventSet counted; /* The events in `counts`, which holds them in rising order. */
    const Count *counts;
    EventSet gaps; /* The task ran without counters for these after its totals began. */
    /* Why the events that are not in `counted` are missing. It is empty for a task that slept,
     * since 0 is then their true count. */
    Notes uncounted;
} Usage;

/* A usage of which nothing has been measured yet. */
Usage usage_pending(void);
Usage usage_copy(const Usage *usage);
void usage_free(Usage *usage);
/* Saves memory without changing a value: most processes have the same zeros in `summed`, and can
 * share one array. `last_zeros` starts zeroed, and remembers that array between calls. */
void usage_share_zeros(Usage *usage, Usage *last_zeros);

/* How many activities it has room for. The rest read as pending. */
static inline size_t usage_activities_held(const Usage *usage) {
    return usage->summed ? ACTIVITY_COUNT : ACTIVITY_FIRST_SUMMED;
}

const Activity *usage_activity(const Usage *usage, size_t id);
Activity *usage_edit_activity(Usage *usage, size_t id);
/* Sets an activity's delta, and adds it to the total. `ran` says that a missing delta leaves a gap
 * in the total. */
void usage_add_interval(Usage *usage, size_t id, double delta, Notes notes, bool ran);

/* NULL if the event has never had a counter. */
const Count *usage_count(const Usage *usage, size_t event);
/* The event's delta or total. For one that has had no counter, it is 0 or says why it is missing.
 */
Tally usage_tally(const Usage *usage, size_t event, bool total);
/* Whether each of `events` that has a count has a delta of 0 with just these notes. */
bool usage_counts_are_zero(const Usage *usage, EventSet events, Notes notes);
/* Adds the event if need be. */
Count *usage_edit_count(Usage *usage, size_t event);
/* Drops the counts of all other events. */
void usage_keep_counts(Usage *usage, EventSet events);

void usage_restart_totals(Usage *usage);

typedef enum { USAGE_DELTAS, USAGE_TOTALS } UsagePart;

/* Adds one part of `term` to one part of `sum`: all activities, and the counts of `events`. Joining
 * intervals, summing a group and summing ended descendants all go through this. `ran` says that a
 * value that `term` lacks makes the sum a lower bound. */
void usage_add(Usage *sum, UsagePart into, const Usage *term, UsagePart from, EventSet events,
               bool ran);
