/* Draws the meters of meter_table, each in its style. */
#pragma once

#include "ui/ui.h"

/* Call it before drawing, since it may read the history. `width` is the terminal's. */
void meters_update_graphs(Ui *ui, int width);

/* Returns whether the meter shows the counters' scope. */
bool meter_draw(Ui *ui, Rect area, Meter meter);

/* Draws one line for the CPU at `index` in the snapshot's list. */
void meter_draw_cpu(Ui *ui, Rect area, size_t index, MeterStyle style);

/* Draws one character for each CPU, or for several if there is no room. Returns the lines used. */
int meter_draw_cpu_strip(Ui *ui, Rect area);

/* A character whose height or weight shows `share`, from 0 to 1. */
uint32_t meter_level(double share, bool unicode);
