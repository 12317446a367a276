/* Which columns fit on the screen, and how wide each is. The first column, the sort column and the
 * command always stay; the others scroll sideways. */
#pragma once

#include "ui/ui.h"

/* Makes the lanes match the plan's columns. Widths start again when those change. */
void lanes_sync(Ui *ui);

/* Widens a lane for a cell. */
void lane_accommodate(Lane *lane, int width, int screen_width);

typedef struct {
    const Lane *stretched; /* The lane that takes the spare room; or NULL. */
    int stretched_width;
    int text_offset; /* Cells scrolled off the start of the stretched lane. */
    bool more_left, more_right;
} LaneLayout;

/* Sets each lane's `visible`, and brings the sideways scroll into range. `longest` is the width of
 * the longest command on the screen. */
LaneLayout lanes_layout(Ui *ui, int width, int longest);

/* Appends the title, with its unit and the sort arrow. */
void lane_title(const Ui *ui, const Column *column, Buffer *out);

/* Whether the column's figure is an amount per second, which is marked with "/s". */
bool lane_shows_rate(const Column *column, CountMode mode);
