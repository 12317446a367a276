/* What the screen says of limits and endings without being asked. */
#pragma once

#include "ui/ui.h"

/* Announces the OOM kills of the newest interval in the status line. */
void alerts_announce_oom_kills(Ui *ui);

/* Makes the plan keep the rows of ended processes for a while, if it shows how they ended. */
void alerts_keep_endings(Ui *ui);

/* Writes how the row's process ended, or that it is near a limit, as the start of the sentence.
 * Returns whether nothing more is to be said of the row. */
bool alerts_draw(Ui *ui, Pen *pen, const Row *row);

/* The looks of HUE_NEARNESS and HUE_TROUBLE, for a cell that is neither missing nor 0. */
Look alerts_cell_look(const Ui *ui, const Row *row, const Column *column, Cell cell);
