/* What a thread can sleep on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Recordings hold these numbers, so a new kind goes last. */
typedef enum {
    SLEEP_NONE,
    SLEEP_LOCK,
    SLEEP_PIPE,
    SLEEP_SOCKET,
    SLEEP_DISK,
    SLEEP_CHILD,
    SLEEP_SIGNAL,
    SLEEP_TIMER,
    SLEEP_WORK, /* A condition variable, or an empty queue. */
    SLEEP_OTHER,
    SLEEP_KIND_COUNT,
} SleepKind;

/* A chain of processes that wait for each other is followed no further than this. */
enum { SLEEP_CHAIN_MAX = 6 };

extern const char *const sleep_kind_names[SLEEP_KIND_COUNT];

/* A recording may hold a kind that this release does not know. */
static inline SleepKind sleep_kind_known(SleepKind kind) {
    return kind < SLEEP_KIND_COUNT ? kind : SLEEP_OTHER;
}

/* Finds the choice that has over half of all weight, if one has, in one pass. Zero-initialise it.
 */
typedef struct {
    uint64_t choice;
    double lead;
} Majority;

/* Returns whether `choice` now leads. */
bool majority_vote(Majority *majority, uint64_t choice, double weight);
