/* The lines of the timeline, and their peaks. */
#pragma once

#include "ui/past/timeline_state.h"

/* A line is a SummaryFigure, or this. */
#define LINE_OF_COLUMN SUMMARY_FIGURE_COUNT

Value line_value(const Timeline *timeline, SummaryFigure line, size_t point);

/* The point with the highest value; `range.first` if all are missing. */
size_t line_highest(const Timeline *timeline, SummaryFigure line, PointRange range);

/* The nearest peak in `range` after the cursor, or before it if `direction` is negative. The peaks
 * are the column's, or the CPUs' if it has no values. Returns `range.end` if there is none. */
size_t peaks_find_next(const Timeline *timeline, PointRange range, int direction);
