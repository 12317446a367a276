/* One column of a TimeTrace, as a row of bars. */
#pragma once

#include "engine/trace.h"
#include "ui/term/canvas.h"

typedef struct {
    const TimeTrace *trace;
    size_t column; /* Its place in the trace. */
    size_t count;  /* The first so many points are drawn. */
    int width;     /* Cells. */
} Bars;

Value bars_value(const Bars *graph, size_t point);

/* The point with the highest value from `first` up to `end`; `first` if all are missing. */
size_t bars_peak(const Bars *graph, size_t first, size_t end);

/* Once there are more points than cells, each cell stands for the highest of several. */
int bars_cells(const Bars *graph);

/* Bars reach their full height at `top`. */
void bars_draw(const Bars *graph, Pen pen, double top);
