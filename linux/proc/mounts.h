/* Questions about the file systems that are mounted for this process. */
#pragma once

#include <stdbool.h>

/* Whether /proc is mounted with `hidepid`. Also true if the mounts cannot be read. */
bool procfs_hides_pids(void);
