/* Runs a Collector on a thread of its own, so that nothing that a sampled process does can block
 * the caller, and hands its sets over. */
#pragma once

#include "profile/collector.h"

typedef struct Sampler Sampler;

/* Returns before every thread is attached: 0, or else a negative errno value. The first set, which
 * has no samples, is ready at once. */
int sampler_open(Sampler **opened, const SamplingPlan *plan, Error *error);
/* Has it close everything in the background. Only sampler_close() may follow. */
void sampler_start_closing(Sampler *sampler);
/* It accepts NULL. */
void sampler_close(Sampler *sampler);

size_t sampler_descriptors(const Sampler *sampler);
/* Takes over a newer list of the selected processes. */
void sampler_update(Sampler *sampler, PidList processes);
/* Appends the sets that are ready. */
void sampler_take(Sampler *sampler, SampleSets *sets);
/* Stops sampling, and waits until every sample is in a set: usually milliseconds, at most 12 s. */
void sampler_finish(Sampler *sampler);
