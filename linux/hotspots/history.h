/* Replays one process's records in order of time, so that each sample is tallied under what was
 * mapped when it was taken. */
#pragma once

#include "hotspots/address_space.h"
#include "hotspots/ring_record.h"

typedef struct {
    uint32_t pid;
    Tally tally;
    AddressSpace recorded; /* What was mapped since sampling began. */
    AddressSpace initial;  /* What /proc/PID/maps showed. `recorded` lies over it. */
    bool awaiting_maps;
    Map early;     /* By address, the Weight of the samples that await the maps. */
    Map event_ids; /* By thread, the one event on each ring whose samples count. */
    size_t ring_count;
    uint64_t lost;
} History;

void history_init(History *history, uint32_t pid, size_t ring_count);
void history_free(History *history);

void history_apply(History *history, const RingRecord *record, size_t ring);
void history_set_maps(History *history, const char *maps);

/* Sets the profile's functions and its numbers of samples. Returns the caveats that apply. */
Caveats history_profile(History *history, Profile *profile);
