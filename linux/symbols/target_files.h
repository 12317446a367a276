/* Opens files whose paths the sampled process chose. Each is inspected before it is opened, so a
 * FIFO, a device or someone else's file never is. They return a descriptor or a negative errno. */
#pragma once

#include "symbols/target_process.h"
#include "symbols/text_formats.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* The very file that the process has mapped, even if deleted, and not another that now has its
 * path. */
int target_open_mapped(const TargetProcess *target, const char *path, FileIdentity identity);

/* Separate debug information: a file of the process's user, or a public one of root or of `owner`,
 * who owns the program. */
int target_open_debug_file(const TargetProcess *target, const char *path, uid_t owner);

/* A file of the process's own user, in the process's own /tmp. */
int target_open_perf_map(const TargetProcess *target);
