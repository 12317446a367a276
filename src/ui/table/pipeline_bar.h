/* A row's top-down shares as one stacked bar, in front of the figure for the first of them. */
#pragma once

#include "ui/ui.h"

/* The cells that it takes in the column's slot, with a gap. 0 if the column has none. */
int pipeline_bar_width(const Ui *ui, const Column *column);

void pipeline_bar_draw(const Ui *ui, Pen pen, const Row *row);
