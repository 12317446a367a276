/* A process's I/O for history, while no column needs it. It comes from /proc/PID/io, so that the
 * process's threads need not be followed. That file also counts the children that the process has
 * reaped, so the threads of a process that is seen to reap any are followed after all. */
#pragma once

#include "proc/task_files.h"

/* Takes a first reading between refreshes. It is dropped if the process has run since the last. */
void kept_io_prime(TaskFiles *files, Entry *process);

/* Measures the interval that has just ended, after the process's threads have been scanned. */
void kept_io_measure(TaskFiles *files, Entry *process, bool needed);
