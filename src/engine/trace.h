/* Some columns of one process over time, for its graphs: the intervals up to the one that is shown.
 */
#pragma once

#include "engine/engine.h"

enum { TRACE_POINTS_MAX = 720 };

typedef struct {
    int64_t number; /* As for SeekGoal. */
    double time;    /* Of its end, in seconds since 1970. */
} TracePoint;

/* Zero-initialise it. */
typedef struct {
    TracePoint points[TRACE_POINTS_MAX];
    size_t count;
    size_t cursor;   /* The point that is shown. */
    bool unfinished; /* The points do not reach the shown interval yet. */

    ColumnList columns;
    TaskKey process;
    Value *values; /* Rates: of each point, for each column. */
    Replay *reader;
} TimeTrace;

/* Brings it up to date until the steady clock passes `deadline`. That is cheap while the columns
 * and the process stay the same. */
void engine_trace(Engine *engine, TimeTrace *trace, const ColumnList *columns, TaskKey process,
                  double deadline);

static inline Value trace_value(const TimeTrace *trace, size_t point, size_t column) {
    return trace->values[point * trace->columns.count + column];
}

/* Call it before closing the engine. The trace can be used again. */
void trace_free(TimeTrace *trace);
