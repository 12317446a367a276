#include "ui/past/bars.h"

#include "ui/meters/meters.h"

Value bars_value(const Bars *graph, size_t point) {
    return trace_value(graph->trace, point, graph->column);
}

size_t bars_peak(const Bars *graph, size_t first, size_t end) {
    size_t peak = first;
    for (size_t point = first; point < end; point++) {
        const Value value = bars_value(graph, point);
        const Value best = bars_value(graph, peak);
        if (!value_missing(value) && (value_missing(best) || value.number > best.number))
            peak = point;
    }
    return peak;
}

int bars_cells(const Bars *graph) {
    return clamp((int)graph->count, 0, graph->width);
}

static size_t bars_first_point(const Bars *graph, int cell) {
    const size_t cells = (size_t)bars_cells(graph);
    return cells ? ((size_t)cell * graph->count + cells - 1) / cells : 0;
}

static double cell_share(const Bars *graph, int cell, double top) {
    const Value value = bars_value(
        graph, bars_peak(graph, bars_first_point(graph, cell), bars_first_point(graph, cell + 1)));
    if (value_missing(value))
        return -1;
    return value.number <= 0 || top <= 0 ? 0 : value.number < top ? value.number / top : 1;
}

/* A graph that is mostly high is drawn lower, or the graphs of steady rows would merge into one
 * block. */
static double full_height(const Bars *graph, double top) {
    int shown = 0;
    int high = 0;
    for (int cell = 0; cell < bars_cells(graph); cell++) {
        const double share = cell_share(graph, cell, top);
        shown += share >= 0;
        high += share > 0.8;
    }
    return high * 4 > shown ? 0.7 : 1;
}

void bars_draw(const Bars *graph, Pen pen, double top) {
    /* A smaller share is drawn as 0, since the lowest bar looks like a quarter. */
    static const double flicker = 0.04;
    const double height = full_height(graph, top);
    for (int cell = 0; cell < bars_cells(graph); cell++) {
        const double share = cell_share(graph, cell, top);
        const uint32_t bar = meter_level(share < flicker ? 0 : height * share, pen.canvas->unicode);
        const Look look = share > 0 ? LOOK_METER_MAIN : LOOK_DIM;
        pen_repeat(&pen, look, share < 0 ? ' ' : bar, 1);
    }
}
