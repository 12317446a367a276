/* What /proc says of a sampled thread. None of these files waits for the thread. Each function
 * finds nothing once the thread is gone, or if `procfs` is NULL. */
#pragma once

#include "model/stack_table.h"
#include "proc/procfs.h"

typedef struct {
    uint64_t running, waiting; /* Nanoseconds on a CPU, and of waiting for one. */
} ThreadTimes;

bool proc_thread_stat(Procfs *procfs, pid_t pid, pid_t tid, ProcStat *stat);
/* Zero if they are unknown. */
ThreadTimes proc_thread_times(Procfs *procfs, pid_t pid, pid_t tid);
/* Sets `calls` to its system call and its WCHAN, as texts of `table`, or to NULL. Returns
 * whether it has read the first `count` arguments of the call. */
bool proc_thread_wait(Procfs *procfs, pid_t pid, pid_t tid, StackTable *table, const char *calls[2],
                      uint64_t *arguments, size_t count);
