/* What the columns of SOURCE_SLEEP need beyond an ordinary field. */
#pragma once

#include "table/row.h"

/* How far the task's value in such a column can be trusted, or why it is missing. */
Notes sleep_cell_notes(const Task *task, const Column *column, const Snapshot *snapshot);

/* The member whose SLEEPS_ON and WOKEN_BY stand for a group or a branch. It has the kind with the
 * most sleep and, of that, the main waker. The row must have members. */
const Task *sleep_typical_member(const Row *row);
