/* The locks that a process holds on its open files. */
#pragma once

#include "process/open_files.h"

/* Gives `sink` a line for each lock: the descriptor, the kind, the mode, the range and the file. */
int file_locks_list(Procfs *procfs, pid_t pid, pid_t tid, LineSink *sink, void *context);
