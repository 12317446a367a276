/* Questions about the file systems that are mounted for this process. */
#pragma once

#include <stdbool.h>

/* Whether /proc is mounted with `hidepid`. Also true if the mounts cannot be read. */
bool procfs_hides_pids(void);

/* Where a version 1 controller is mounted or, for NULL, the unified hierarchy. The result is
 * allocated, or NULL if there is no such mount. */
char *cgroup_mount(const char *controller);
