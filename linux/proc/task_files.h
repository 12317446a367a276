/* Reads the files that describe a task, each only when it may have changed. */
#pragma once

#include "base/map.h"
#include "proc/entry.h"
#include "proc/parse/parse.h"
#include "proc/procfs.h"
#include "proc/slow_reader.h"

typedef struct {
    Procfs procfs;
    SlowReader *slow;
    Map users, terminals; /* Names by UID and by device number. */
    Buffer scratch;
    size_t kept, kept_limit; /* Descriptors held in entries. */
    uint64_t page_bytes;
} TaskFiles;

void task_files_close(TaskFiles *files);

/* The path of one of a thread's files, or with `tid` 0 of the process's. */
ProcPath task_files_path(const TaskFiles *files, pid_t pid, pid_t tid, const char *name);

/* Returns a negative errno value: -ESRCH if the text is not whole. */
int task_files_read_stat(TaskFiles *files, Entry *entry, ProcStat *stat);

/* Copies what describes the task, but not what it has counted. */
void task_files_describe(TaskFiles *files, Entry *entry, const ProcStat *stat);

/* Reads those of `sources` that are stale. */
void task_files_fill(TaskFiles *files, Entry *entry, Sources sources);

/* Takes an answer of the slow reader other than a command line. Returns whether it is news. */
bool task_files_take(TaskFiles *files, Entry *entry, const SlowJob *job);

/* Close one of the descriptors that the entry keeps open, and all of them. */
void task_files_release_one(TaskFiles *files, Entry *entry, Kept which);
void task_files_release(TaskFiles *files, Entry *entry);

/* What a failed read means for the values in the file. */
Notes task_files_notes(const TaskFiles *files, int error);
