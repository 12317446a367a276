/* Merges the records of all rings into order of time. Zero-initialise a Merger. */
#pragma once

#include "profile/rings.h"
#include "profile/timeline.h"

typedef struct {
    uint64_t time;
    size_t offset, ring;
} MergerEntry;

typedef struct {
    int64_t clock_offset; /* Of our time namespace. Adding it puts a record on the steady clock. */
    Buffer bytes, later;
    MergerEntry *entries;
    size_t count, capacity;
} Merger;

/* Empties the rings into the timeline. The few records that come meanwhile wait for the next call.
 */
void merger_drain(Merger *merger, Rings *rings, Timeline *timeline);
void merger_free(Merger *merger);
