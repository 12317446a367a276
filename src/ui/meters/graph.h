/* Draws a gauge's past: in braille, with two refreshes to a cell, or else in ASCII. */
#pragma once

#include "engine/series.h"
#include "ui/meters/styles.h"

enum {
    GRAPH_LINES_MAX = 4,
    GRAPH_RATE_TOP_MIN = 10 * 1024, /* The least full scale, so that idle traffic looks small. */
};

/* The values of the gauge's curves. */
SeriesPoint graph_point(const Gauge *gauge);

/* The highest recent sum of the curves. */
double graph_peak(Series series);

/* The shown interval is at the right. */
void graph_draw(Canvas *canvas, Rect area, const Gauge *gauge, Series series);
