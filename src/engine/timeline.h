/* The whole of a recording, or of the live screen's history, as one point for each interval. */
#pragma once

#include "engine/engine.h"
#include "history/summary_list.h"

/* Zero-initialise it. */
typedef struct {
    SummaryList points;
    size_t cursor; /* The point that is shown, or the nearest that has been read. */
    bool is_whole; /* Every point has been read. */

    /* One column over time: the highest rate of any process, or for a ratio that of all together.
     * If the summaries do not have it, it is found by decoding every frame. */
    const Column *column;
    SummaryFigure column_figure; /* SUMMARY_FIGURE_COUNT if they do not. */
    Value *values;               /* Of the first `value_count` points. */
    size_t value_count, value_capacity;
    Selection selection;
    Replay *reader;
    TaskList members; /* Working memory. */
} Timeline;

/* Brings it up to date until the steady clock passes `deadline`, and returns whether more is left.
 * The past must be shown. `column` may be replaced by one that has the same peaks. */
bool engine_timeline(Engine *engine, Timeline *timeline, const Column *column, double deadline);

/* The column's value at a point. It is pending until that frame has been read. */
Value timeline_column_value(const Timeline *timeline, size_t point);

/* The share of the work that has been done, from 0 to 1. */
double timeline_progress(const Timeline *timeline);

/* Call it before closing the engine. The timeline can be used again. */
void engine_timeline_free(Timeline *timeline);
