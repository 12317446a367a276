/* Which columns fit on the screen, and how wide each is. The first column, the sort column and the
 * command always stay; the others scroll sideways. */
#pragma once

#include "ui/ui.h"

/* Makes the slots match the plan's columns. Widths start again when those change. */
void column_layout_sync(Ui *ui);

/* Widens a slot for a cell. */
void column_slot_widen(ColumnSlot *slot, int width, int screen_width);

typedef struct {
    const ColumnSlot *stretched; /* The slot that takes the spare room; or NULL. */
    int stretched_width;
    int text_offset; /* Cells scrolled off the start of the stretched slot. */
    bool more_left, more_right;
} ColumnLayout;

/* Sets each slot's `visible`, and brings the sideways scroll into range. `longest` is the width of
 * the longest command on the screen. */
ColumnLayout column_layout_fit(Ui *ui, int width, int longest);

/* Appends the title, with its unit and the sort arrow. */
void column_layout_title(const Ui *ui, const Column *column, Buffer *out);

/* Whether the column's figure is an amount per second, which is marked with "/s". */
bool column_shows_rate(const Column *column, CountMode mode);
