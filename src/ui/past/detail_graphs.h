/* The detail view's graphs: the course of each row up to the time that is shown, and its peak. */
#pragma once

#include "ui/ui.h"

/* Asks the engine for the course of the focus in `ui->detailed`. */
void detail_graphs_fill(Ui *ui);

/* Both take what is left of the line. */
void detail_graphs_draw_axis(const Ui *ui, Pen pen, Look look);
void detail_graphs_draw(const Ui *ui, Pen pen, const Column *column);
