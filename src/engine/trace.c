#include "engine/trace.h"

#include "base/alloc.h"
#include "engine/past.h"
#include "engine/state.h"

#include <stdlib.h>
#include <string.h>

/* Points before the cursor when a trace starts afresh, since one mostly looks back. */
enum { LOOK_BACK = 600 };

void trace_free(TimeTrace *trace) {
    replay_close(trace->reader);
    column_list_free(&trace->columns);
    free(trace->values);
    task_list_free(&trace->members);
    *trace = (TimeTrace){0};
}

static Value highest(const TaskList *tasks, const Column *column, const Context *context) {
    Value most = {0};
    SumNotes notes = {0};
    for (size_t i = 0; i < tasks->count; i++) {
        const Value value = row_cell(&(Row){.task = tasks->items[i]}, column, context).value;
        const bool first = !notes.any;
        if (sum_notes_add(&notes, value.notes, false) && (first || value.number > most.number))
            most = value;
    }
    return notes.any ? most : (Value){0, sum_notes(&notes, 0)};
}

static Value machine_value(const Engine *engine, TimeTrace *trace, const Column *column,
                           const Context *context) {
    const TaskList *processes = &context->snapshot->processes;
    TaskList *tasks = &trace->members;
    tasks->count = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        if (selection_covers(&engine->needs.selection, process) &&
            (process->ran || column->kind == COLUMN_FIELD || tasks->count == 0))
            task_list_add(tasks, process);
    }
    if (column->kind != COLUMN_RATIO || tasks->count == 0)
        return highest(tasks, column, context);
    const Row all = {.members = tasks->items, .member_count = (uint32_t)tasks->count};
    return row_cell(&all, column, context).value;
}

static void drop_points(TimeTrace *trace, size_t count) {
    const size_t width = trace->columns.count;
    trace->count -= count;
    memmove(trace->points, trace->points + count, trace->count * sizeof *trace->points);
    memmove(trace->values, trace->values + count * width, trace->count * width * sizeof(Value));
}

static void add_point(Engine *engine, TimeTrace *trace) {
    const ReplayState *state = replay_state(trace->reader);
    const Context context = {
        .snapshot = state->snapshot, .events = &state->events, .mode = COUNTS_RATE};
    const double *shares = context.snapshot->system.all_cpus.shares;
    double load = 0;
    for (size_t kind = 0; kind < TIME_KIND_COUNT; kind++)
        load += kind == TIME_IDLE ? 0 : shares[kind];
    if (trace->count == TRACE_POINTS_MAX)
        drop_points(trace, 1);
    Value *values = trace->values + trace->count * trace->columns.count;
    trace->points[trace->count++] = (TracePoint){state->moment.number, context.snapshot->timestamp,
                                                 (float)load, context.snapshot->breaks};
    const Row row = {.task = trace->process.pid ? snapshot_find(context.snapshot, trace->process)
                                                : NULL};
    for (size_t i = 0; i < trace->columns.count; i++) {
        const Column *column = trace->columns.items[i];
        values[i] = !trace->process.pid ? machine_value(engine, trace, column, &context)
                    : row.task          ? row_cell(&row, column, &context).value
                                        : (Value){0, NOTE_BLANK};
    }
}

static bool still_serves(const TimeTrace *trace, const Engine *engine, const ColumnList *columns,
                         TaskKey process, int64_t shown) {
    return trace->count > 0 && task_key_equal(trace->process, process) &&
           replay_state(trace->reader)->events.count == engine->catalog.events.count &&
           trace->columns.count == columns->count &&
           memcmp(trace->columns.items, columns->items, columns->count * sizeof(Column *)) == 0 &&
           shown >= trace->points[0].number &&
           shown - trace->points[trace->count - 1].number < LOOK_BACK;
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
        add_point(engine, trace);
}

void engine_trace(Engine *engine, TimeTrace *trace, const ColumnList *columns, TaskKey process) {
    const FrameRange kept = history_ring_range(engine->ring);
    const int64_t shown =
        engine_time_mode(engine) == TIME_MODE_LIVE ? kept.last : engine_moment(engine)->number;
    if (!still_serves(trace, engine, columns, process, shown))
        start(engine, trace, columns, process, shown);
    while (trace->count > 0 &&
           (trace->count < TRACE_POINTS_MAX || trace->points[trace->count - 1].number < shown) &&
           replay_seek(trace->reader, (SeekGoal){.kind = SEEK_ON}))
        add_point(engine, trace);
    size_t gone = 0;
    while (gone < trace->count && trace->points[gone].number < kept.first)
        gone++;
    drop_points(trace, gone);
    trace->cursor = 0;
    while (trace->cursor + 1 < trace->count && trace->points[trace->cursor].number < shown)
        trace->cursor++;
}
