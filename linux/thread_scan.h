/* A process's threads: for their own rows, and for the figures that /proc keeps only per thread. */
#pragma once

#include "perf_tracker.h"
#include "task_files.h"

typedef struct {
    TaskFiles *files;
    Tracker *tracker;
    const Sample *sample;
    const Needs *needs;
    PidList listed;
    TaskList merged;
} ThreadScan;

/* Brings the threads of a process up to date, once the process itself has been visited. With
 * `thorough` they are read even if it has not run. */
void thread_scan(ThreadScan *scan, Record *process, bool thorough);

/* Frees the records of all of its threads. */
void thread_scan_forget(ThreadScan *scan, Record *process);

void thread_scan_free(ThreadScan *scan);
