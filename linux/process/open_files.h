/* A process's open descriptors. Only /proc is read: nothing that they point to is touched. */
#pragma once

#include "proc/procfs.h"

/* Returns whether more lines are wanted. */
typedef bool LineSink(void *context, const char *line);

/* Gives `sink` a line for each descriptor: its number, mode, offset and target. `tid` is as for
 * procfs_path(). Returns 0 or a negative errno value. */
int open_files_list(Procfs *procfs, pid_t pid, pid_t tid, LineSink *sink, void *context);
