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
    /* The last that were read. The next process often has the same, and then shares the text. */
    const char *last_cgroup, *last_command;
    Buffer scratch;
    size_t kept, kept_limit; /* Descriptors held in entries. */
    uint64_t page_bytes;
} TaskFiles;

void task_files_close(TaskFiles *files);

/* The path of one of a thread's files, or with `tid` 0 of the process's. */
ProcPath task_files_path(const TaskFiles *files, pid_t pid, pid_t tid, const char *name);

/* The path of one of the task's files. */
ProcPath task_files_path_of(const TaskFiles *files, const Entry *entry, const char *name);

/* Reads a file into `files->procfs.text`. It stays open while the task is active or on the screen,
 * which halves the cost of the next read. */
int task_files_read_kept(TaskFiles *files, Entry *entry, Kept which, ProcPath path);

/* Returns a negative errno value: -ESRCH if the text is not whole. */
int task_files_read_stat(TaskFiles *files, Entry *entry, ProcStat *stat);

/* Copies what describes the task, but not what it has counted. */
void task_files_describe(TaskFiles *files, Entry *entry, const ProcStat *stat);

/* The SourceReader of `stat`. */
int task_files_read_description(TaskFiles *files, Entry *entry);

/* Reads those of `sources` that are stale, and marks the values that may have changed since they
 * were read. */
void task_files_fill(TaskFiles *files, Entry *entry, Sources sources);
/* The same, but those in `unsure` stay stale and marked afterwards. */
void task_files_fill_unsure(TaskFiles *files, Entry *entry, Sources sources, Sources unsure);

/* Makes `changed` stale. But SOURCE_STAT there is only checked, and is read if it has changed. */
void task_files_doubt_sleeper(TaskFiles *files, Entry *entry, Sources changed);

/* Records whether a source could be read. `result` is that of its SourceReader. */
void task_files_note_result(const TaskFiles *files, Entry *entry, Source source, int result);

void task_files_release_one(TaskFiles *files, Entry *entry, Kept which);
void task_files_release(TaskFiles *files, Entry *entry);

/* What a failed read means for the values in the file. */
Notes task_files_notes(const TaskFiles *files, int error);
