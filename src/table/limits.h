/* The cells of the columns for limits and endings. They come from a process's cgroups and not from
 * its own record alone, and none of them adds up over a group. */
#pragma once

#include "base/buffer.h"
#include "table/row.h"

typedef struct {
    const Task *const *items;
    size_t count;
} TaskSpan;

/* The row's own task, or the members of its group. */
TaskSpan row_tasks(const Row *row);

/* The cell of a COLUMN_LIMIT for one task, or for the members of a group. */
Cell limit_cell(TaskSpan tasks, const Column *column, const Snapshot *snapshot);

typedef enum { NEARNESS_FAR, NEARNESS_NEAR, NEARNESS_CRITICAL } Nearness;

/* How near the tasks are to the limit that the column is about. */
Nearness limit_nearness(TaskSpan tasks, const Column *column, const Snapshot *snapshot);

/* If one of the tasks is near a limit, appends a sentence without its full stop that says so. */
Nearness limit_add_warning(Buffer *out, TaskSpan tasks, const Snapshot *snapshot);

/* Why a column that needs BPF is missing, with the cure; or NULL. */
const char *limit_obstacle(const Column *column, const Snapshot *snapshot, const Events *events);
