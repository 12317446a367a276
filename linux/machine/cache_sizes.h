/* The sizes of a CPU's private caches. */
#pragma once

#include "model/loop.h"
#include "model/sample_access.h"

/* `root` is "" for this machine. Sizes that sysfs lacks are guessed, and `guessed`, which may be
 * NULL, then says so. */
CacheSizes cache_sizes_read(const char *root, int cpu, bool *guessed);

/* The data caches of the first CPU, from L1, with the shared one. What sysfs lacks is 0. */
void cache_sizes_by_level(uint64_t bytes[CACHE_LEVELS]);
