/* Merges the records of processes that have ended within a joined interval. */
#pragma once

#include "base/buffer.h"
#include "model/task.h"

/* What becomes of the processes that end within a joined interval. Where only groups are reported,
 * those that fall in the same group can share one record, so that memory does not grow with them.
 */
typedef enum {
    ENDED_KEPT_APART,
    ENDED_MERGED,            /* If they have the same name, user and cgroup. */
    ENDED_MERGED_BY_COMMAND, /* If their command lines are equal too, as a filter needs. */
} EndedProcesses;

/* Replaces `key` with all that decides which group a process is in, and whether a query lists it.
 * Processes with equal keys may be merged. */
void ended_merge_key(Buffer *key, const Task *process, EndedProcesses rule);
/* Adds what the process `term` has used to `sum`. */
void ended_merge(Task *sum, const Task *term);
