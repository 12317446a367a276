/* A process's threads: for their own rows, and for the figures that /proc keeps only per thread. */
#pragma once

#include "proc/threads/thread_readings.h"

typedef struct {
    TaskFiles *files;
    const Snapshot *snapshot;
    const Needs *needs;
    ThreadReadings readings;
    EntryList merged;
} ThreadScan;

/* Reads ahead for the next thread_scan(), if that would be slow. Returns false if `deadline` passed
 * first. `due` is as for threads_choose_extent(). */
bool thread_scan_prepare(ThreadScan *scan, Entry *process, bool due, double deadline);

/* Brings the threads of a process up to date, once the process itself has been visited. */
void thread_scan(ThreadScan *scan, Entry *process, bool due);

/* Among those that are followed, with those that have just ended; or NULL. */
Entry *thread_scan_find(const Entry *process, TaskKey key);

/* Adds a thread that /proc did not list to a process whose threads are followed. */
void thread_scan_adopt(Entry *process, Entry *thread);

/* Frees the entries of all of its threads. */
void thread_scan_forget(ThreadScan *scan, Entry *process);

void thread_scan_free(ThreadScan *scan);
