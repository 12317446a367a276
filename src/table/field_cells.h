/* The cells of the columns that show a field of a task. */
#pragma once

#include "table/row.h"

/* The cell of a COLUMN_FIELD, for a task, a collapsed branch or a group. */
Cell field_cell(const Row *row, const Column *column, const Context *context);

/* NOTE_APPROXIMATE if the time for which the task lived is not known exactly; otherwise empty. */
static inline Notes field_duration_notes(const Task *task) {
    return task->ended_unseen ? NOTE_APPROXIMATE : 0;
}
