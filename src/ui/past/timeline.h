/* The graphs of the whole past, under the table. */
#pragma once

#include "ui/ui.h"

/* Reads the timeline for a few milliseconds, or frees it while the present is shown. */
void timeline_fill(Ui *ui);

/* The most cells that a graph has on this screen. */
int timeline_width(const Ui *ui);

/* In the past, takes the graphs off the bottom of `area`, if the table can spare the room. */
void timeline_draw(Ui *ui, Rect *area);
