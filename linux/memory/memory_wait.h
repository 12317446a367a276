/* A probe for ACTIVITY_MEMORY_WAIT: the part of a task's user time in which it waited for data from
 * beyond the L2 cache, as timer samples suggest. docs/memory-wait.md has the method. */
#pragma once

#include "probe.h"

Probe *memory_wait_open(void);

/* Sets the activity of a command's summary, which has its CPU time already. The next command starts
 * from 0. */
void memory_wait_sum(Probe *probe, Task *summary);

/* What is known of the estimate before its calibration. `off` is why nothing is counted, or empty.
 */
Event memory_wait_describe(Notes off);
