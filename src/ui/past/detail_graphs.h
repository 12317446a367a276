/* The detail view's graphs: each row's values up to the time that is shown, and their peak. */
#pragma once

#include "ui/ui.h"

/* Asks the engine for the focus's values of the columns in `ui->detailed`. A long history takes
 * several calls, and the graphs are drawn once it has all been read. */
void detail_graphs_fill(Ui *ui);

/* Both take what is left of the line. */
void detail_graphs_draw_axis(const Ui *ui, Pen pen, Look look);
void detail_graphs_draw(const Ui *ui, Pen pen, const Column *column);
