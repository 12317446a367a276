/* The selected row, which stays on its process as the table changes. */
#pragma once

#include "ui/ui.h"

/* NULL if the table is empty. */
const Row *selection_row(const Ui *ui);

/* Finds the selection again after the table has been rebuilt. */
void selection_find(Ui *ui);

/* Selects a row, and scrolls to it. */
void selection_set(Ui *ui, size_t index);

/* Returns whether the input was one that moves the selection. */
bool selection_move(Ui *ui, Input input);

/* The process whose detail is open, or else the selected task, scrolled into view. NULL, with a
 * message, if that has gone or the row is a group's. */
const Task *selection_task(Ui *ui);

/* After a change of order, whose top rows are what was asked for. Keys must not act on a row that
 * is out of sight, so the selection leaves one that has gone below the first page. */
void selection_show_top(Ui *ui);
