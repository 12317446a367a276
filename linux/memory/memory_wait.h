/* A probe for ACTIVITY_MEMORY_WAIT: the part of a task's user time in which it waited for data from
 * beyond the L2 cache, as timer samples suggest. docs/memory-wait.md has the method.
 * Some of those samples also go into history, as Needs.leaf_samples. */
#pragma once

#include "probe.h"
#include "profile/leaf_samples.h"

Probe *memory_wait_open(void);

/* NULL until a sample has been asked for. */
LeafSamples *memory_wait_leaves(Probe *probe);

/* Sets the activity of a command's summary, which has its CPU time already. The next command starts
 * from 0. */
void memory_wait_sum(Probe *probe, Task *summary);

/* What is known of the estimate before its calibration. `off` is why nothing is counted, or empty.
 */
Event memory_wait_describe(Notes off);
