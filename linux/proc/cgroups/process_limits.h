/* The readers of a process's limits. Each returns 0 or a negative errno value. */
#pragma once

#include "proc/entry.h"
#include "proc/procfs.h"

int process_limits_read_controllers(Procfs *procfs, Entry *process);
int process_limits_read_descriptors(Procfs *procfs, Entry *process);

/* Reads SOURCE_CONTROLLERS and SOURCE_DESCRIPTORS now, and marks those that could be read as known.
 */
void process_limits_read_all(Procfs *procfs, Entry *process);
