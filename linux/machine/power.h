/* The batteries, and the CPUs' speeds. Each returns 0 or a negative errno value. */
#pragma once

#include "proc/procfs.h"

int power_read_batteries(Procfs *procfs, Value figures[FIGURE_COUNT]);

/* Also puts each CPU's frequency into `each`, which must have room for all of `cpus`. */
int power_read_frequencies(Procfs *procfs, const CpuList *cpus, Value *each,
                           Value figures[FIGURE_COUNT]);
