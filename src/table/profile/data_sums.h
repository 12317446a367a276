/* Adds up samples by the data that they used, for a ProfileBuilder. Zero-initialise a DataSums. */
#pragma once

#include "model/profile.h"
#include "table/profile/sharing.h"

typedef struct {
    Map items; /* By process and name. */
    Sharing sharing;
    uint64_t untraced, waited, unjudged;
} DataSums;

/* `function` is the index of the sampled function among the builder's locations. */
void data_sums_add(DataSums *sums, StackTable *texts, const SampleSet *set, const Sample *sample,
                   uint32_t function);
/* Sets `profile->data`, in `arena`. `functions` gives the row that shows each of those locations.
 */
void data_sums_build(const DataSums *sums, const SamplingState *state,
                     HotFunction *const *functions, Arena *arena, Profile *profile);
void data_sums_free(DataSums *sums);
