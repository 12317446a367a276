/* The sizes of a CPU's private caches. */
#pragma once

#include "model/loop.h"

/* `root` is "" for this machine. Sizes that sysfs lacks are guessed, and `guessed`, which may be
 * NULL, then says so. */
CacheSizes cache_sizes_read(const char *root, int cpu, bool *guessed);
