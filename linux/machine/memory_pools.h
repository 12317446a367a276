/* Huge pages and zram. Each function returns 0 or a negative errno value. */
#pragma once

#include "model/machine.h"
#include "proc/procfs.h"

int memory_pools_read_huge_pages(Procfs *procfs, Value figures[FIGURE_COUNT]);
int memory_pools_read_zram(Procfs *procfs, Value figures[FIGURE_COUNT]);
