/* Opens files whose paths the sampled process chose. Each is inspected before it is opened, so a
 * FIFO, a device or someone else's file never is. They return a descriptor or a negative errno. */
#pragma once

#include "symbols/target_process.h"
#include "symbols/text_formats.h"

#include <sys/stat.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* The very file that the process has mapped, even if deleted, and not another that now has its
 * path. */
int target_open_mapped(const TargetProcess *target, const char *path, FileIdentity identity);

/* Separate debug information: a file of the process's user, or a public one of root or of `owner`,
 * who owns the program. */
int target_open_debug_file(const TargetProcess *target, const char *path, uid_t owner);

/* The directory of an open file, as the process sees it if that is within its root. It has no
 * slash at its end, and the caller frees it. */
char *target_directory_of(const TargetProcess *target, int descriptor);

/* A file in the process's own /tmp: one of its user, or one that root wrote since it started. */
int target_open_perf_map(const TargetProcess *target);

/* When a file was last written, on the steady clock. */
double target_time_written(const struct stat *file);
