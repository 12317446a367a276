/* What a Collector tells the user: what is being sampled, and what the samples lack. */
#pragma once

#include "profile/collector.h"

/* The cause of a negative errno value from opening an event. */
const char *sampling_error_text(int result);

/* The state for its next set. The texts are put into `table`. */
SamplingState collector_status(const Collector *collector, StackTable *table);
