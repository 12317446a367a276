/* The probe that adds samples to the interval, as the needs' SamplingRequest asks. It finds the
 * selected processes among the scanner's, and a Sampler does the rest. */
#pragma once

#include "counters/perf_counter.h"
#include "model/feed.h"
#include "proc/scanner.h"

/* It takes the descriptors that the pool has to spare. */
Probe *sampling_probe_open(Scanner *scanner, const CounterPool *pool,
                           const CountingSupport *support);

/* As the feed's new_samples(). A new request gets a first set at once, which may give a failure.
 * The run before then goes on. */
const SampleSets *sampling_probe_peek(Probe *base);
