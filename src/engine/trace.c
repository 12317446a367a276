#include "engine/trace.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/past.h"
#include "engine/state.h"

#include <stdlib.h>
#include <string.h>

/* How many frames before the shown one a new trace starts. */
enum { LOOK_BACK = 600 };

void trace_free(TimeTrace *trace) {
    replay_close(trace->reader);
    column_list_free(&trace->columns);
    free(trace->values);
    *trace = (TimeTrace){0};
}

static void drop_points(TimeTrace *trace, size_t count) {
    const size_t width = trace->columns.count;
    trace->count -= count;
    memmove(trace->points, trace->points + count, trace->count * sizeof *trace->points);
    memmove(trace->values, trace->values + count * width, trace->count * width * sizeof(Value));
}

static void add_point(TimeTrace *trace) {
    const ReplayState *state = replay_state(trace->reader);
    const Context context = {
        .snapshot = state->snapshot, .events = &state->events, .mode = COUNTS_RATE};
    if (trace->count == TRACE_POINTS_MAX)
        drop_points(trace, 1);
    Value *values = trace->values + trace->count * trace->columns.count;
    trace->points[trace->count++] = (TracePoint){state->moment.number, context.snapshot->timestamp};
    const Row row = {.task = snapshot_find(context.snapshot, trace->process)};
    for (size_t i = 0; i < trace->columns.count; i++)
        values[i] = row.task ? row_cell(&row, trace->columns.items[i], &context).value
                             : (Value){0, NOTE_BLANK};
}

static bool can_extend(const TimeTrace *trace, const Engine *engine, const ColumnList *columns,
                       TaskKey process, int64_t shown) {
    return trace->count > 0 && task_key_equal(trace->process, process) &&
           replay_state(trace->reader)->events.count == engine->catalog.events.count &&
           trace->columns.count == columns->count &&
           memcmp(trace->columns.items, columns->items, columns->count * sizeof(Column *)) == 0 &&
           shown >= trace->points[0].number &&
           shown - trace->points[trace->count - 1].number <= LOOK_BACK;
}

static void start(Engine *engine, TimeTrace *trace, const ColumnList *columns, TaskKey process,
                  int64_t shown) {
    trace_free(trace);
    trace->process = process;
    for (size_t i = 0; i < columns->count; i++)
        column_list_add(&trace->columns, columns->items[i]);
    trace->values = alloc_array(TRACE_POINTS_MAX * columns->count, sizeof(Value));
    trace->reader = engine_open_history(engine, process.pid);
    if (replay_seek(trace->reader, (SeekGoal){SEEK_FROM, shown - LOOK_BACK, 0}))
        add_point(trace);
}

void engine_trace(Engine *engine, TimeTrace *trace, const ColumnList *columns, TaskKey process,
                  double deadline) {
    const FrameRange kept = history_ring_range(engine->ring);
    const int64_t shown =
        engine_time_mode(engine) == TIME_MODE_LIVE ? kept.last : engine_moment(engine)->number;
    if (!can_extend(trace, engine, columns, process, shown))
        start(engine, trace, columns, process, shown);
    trace->unfinished = false;
    while (trace->count > 0 && trace->points[trace->count - 1].number < shown) {
        trace->unfinished = clock_steady() >= deadline;
        if (trace->unfinished || !replay_seek(trace->reader, (SeekGoal){.kind = SEEK_ON}))
            break;
        add_point(trace);
    }
    size_t gone = 0;
    while (gone < trace->count && trace->points[gone].number < kept.first)
        gone++;
    drop_points(trace, gone);
    trace->cursor = 0;
    while (trace->cursor + 1 < trace->count && trace->points[trace->cursor].number < shown)
        trace->cursor++;
}
