/* Columns over time, for graphs: the intervals around the one that is shown. */
#pragma once

#include "engine/engine.h"

enum { TRACE_POINTS_MAX = 720 };

typedef struct {
    int64_t number; /* As for SeekGoal. */
    double time;    /* Of its end, in seconds since 1970. */
    float load;     /* The share of all CPUs' time that was not idle. */
    Breaks breaks;
} TracePoint;

/* Zero-initialise it. */
typedef struct {
    TracePoint points[TRACE_POINTS_MAX];
    size_t count;
    size_t cursor; /* The point that is shown. */

    ColumnList columns;
    TaskKey process;
    Value *values; /* Of each point, for each column. */
    Replay *reader;
    TaskList members; /* Working memory. */
} TimeTrace;

/* Brings it up to date, which is cheap while the columns and the process stay the same. The values
 * are rates. With no process they are the highest of any, and for a ratio that of all together. */
void engine_trace(Engine *engine, TimeTrace *trace, const ColumnList *columns, TaskKey process);

static inline Value trace_value(const TimeTrace *trace, size_t point, size_t column) {
    return trace->values[point * trace->columns.count + column];
}

/* Call it before closing the engine. It can be used again. */
void trace_free(TimeTrace *trace);
