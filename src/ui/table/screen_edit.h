/* Changing the columns of the current screen. */
#pragma once

#include "ui/ui.h"

bool screen_shows(const Ui *ui, const Column *column);

/* Adds it before the command, and keeps it in view. */
void screen_add_column(Ui *ui, const Column *column);

/* If it was the sort column, the order goes back to CPU, so that nothing is counted unseen. */
void screen_remove_column(Ui *ui, const Column *column);

/* Swaps two columns, by their places among those shown. */
void screen_swap_columns(Ui *ui, size_t first, size_t second);

/* These two are for sorting. In a replay, what they change is not saved. */
void screen_add_sort_column(Ui *ui, const Column *column);
/* Call ui_apply() afterwards. */
void screen_set_order(Ui *ui, const Column *column, bool reverse);
