#include "engine/timeline.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/past.h"
#include "engine/state.h"

#include <stdlib.h>
#include <string.h>

/* The columns whose highest value every summary holds, and the column that it is shown as. */
static const struct {
    const char *name, *shown_as;
    SummaryFigure figure;
} summarised_columns[] = {
    {"PERCENT_CPU", "PERCENT_CPU", SUMMARY_TOP_CPU},
    {"M_RESIDENT", "M_RESIDENT", SUMMARY_TOP_RESIDENT},
    {"PERCENT_MEM", "M_RESIDENT", SUMMARY_TOP_RESIDENT},
    {"IO_RATE", "IO_RATE", SUMMARY_TOP_IO},
};

void engine_timeline_free(Timeline *timeline) {
    summary_list_close(&timeline->points);
    replay_close(timeline->reader);
    free(timeline->values);
    task_list_free(&timeline->members);
    *timeline = (Timeline){0};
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

static Value machine_value(Timeline *timeline, const Context *context) {
    const Column *column = timeline->column;
    const TaskList *processes = &context->snapshot->processes;
    TaskList *tasks = &timeline->members;
    /* A sleeper's counts are all 0, so one sleeper can stand for the rest. */
    const bool of_counts =
        column->kind == COLUMN_COUNT || column->kind == COLUMN_RATE || column->kind == COLUMN_RATIO;
    tasks->count = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        if (selection_covers(&timeline->selection, process) &&
            (process->ran || !of_counts || tasks->count == 0))
            task_list_add(tasks, process);
    }
    if (column->kind != COLUMN_RATIO || tasks->count == 0)
        return highest(tasks, column, context);
    const Row all = {.members = tasks->items, .member_count = (uint32_t)tasks->count};
    return row_cell(&all, column, context).value;
}

static void choose_column(const Engine *engine, Timeline *timeline, const Column *column) {
    const Selection *selection = &engine->plan.query.selection;
    /* A summary is of all that was recorded. The live history holds only what -p has chosen. */
    const bool shows_all = !selection->by_user && (engine->live || selection->pid_count == 0);
    SummaryFigure figure = SUMMARY_FIGURE_COUNT;
    for (size_t i = 0; shows_all && i < LENGTH(summarised_columns); i++) {
        if (column == column_find_builtin(summarised_columns[i].name)) {
            figure = summarised_columns[i].figure;
            column = column_find_builtin(summarised_columns[i].shown_as);
        }
    }
    const bool knows_events = !timeline->reader || replay_state(timeline->reader)->events.count ==
                                                       engine->catalog.events.count;
    if (column != timeline->column || !selection_equal(selection, &timeline->selection) ||
        !knows_events) {
        replay_close(timeline->reader);
        timeline->reader = NULL;
        timeline->value_count = 0;
    }
    timeline->column = column;
    timeline->column_figure = figure;
    timeline->selection = *selection;
}

/* The reader is left past `number` if that frame is damaged, so each frame is tried only once. */
static Value read_value(Timeline *timeline, int64_t number) {
    const ReplayState *state = replay_state(timeline->reader);
    if (state->moment.number < number)
        replay_seek(timeline->reader, (SeekGoal){SEEK_FROM, number, 0});
    const Context context = {
        .snapshot = state->snapshot, .events = &state->events, .mode = COUNTS_RATE};
    return state->moment.number == number ? machine_value(timeline, &context)
                                          : (Value){0, NOTE_NOT_RECORDED};
}

static bool read_values(Engine *engine, Timeline *timeline, double deadline) {
    const SummaryList *points = &timeline->points;
    if (timeline->column_figure != SUMMARY_FIGURE_COUNT)
        return false;
    if (!timeline->reader)
        timeline->reader = engine_open_history(engine, 0);
    RESERVE(timeline->values, timeline->value_capacity, points->count);
    for (; timeline->value_count < points->count && clock_steady() < deadline;
         timeline->value_count++)
        timeline->values[timeline->value_count] =
            read_value(timeline, points->items[timeline->value_count].number);
    return timeline->value_count < points->count;
}

/* Drops the points whose frames the live history no longer has. */
static void drop_expired(const Engine *engine, Timeline *timeline) {
    SummaryList *points = &timeline->points;
    const size_t gone = summary_list_find(points, history_ring_range(engine->ring).first);
    if (gone == 0)
        return;
    points->count -= gone;
    memmove(points->items, points->items + gone, points->count * sizeof *points->items);
    timeline->value_count = timeline->value_count > gone ? timeline->value_count - gone : 0;
    if (timeline->value_count > 0)
        memmove(timeline->values, timeline->values + gone, timeline->value_count * sizeof(Value));
}

bool engine_timeline(Engine *engine, Timeline *timeline, const Column *column, double deadline) {
    SummaryList *points = &timeline->points;
    if (!points->reader)
        summary_list_open(points, engine->past);
    choose_column(engine, timeline, column);
    timeline->is_whole = !summary_list_extend(points, deadline);
    if (engine->live)
        drop_expired(engine, timeline);
    const size_t shown = summary_list_find(points, engine_moment(engine)->number);
    timeline->cursor = shown == points->count && shown > 0 ? shown - 1 : shown;
    return !timeline->is_whole || read_values(engine, timeline, deadline);
}

Value timeline_column_value(const Timeline *timeline, size_t point) {
    if (timeline->column_figure != SUMMARY_FIGURE_COUNT)
        return frame_summary_value(&timeline->points.items[point], timeline->column_figure);
    return point < timeline->value_count ? timeline->values[point] : (Value){0, NOTE_PENDING};
}

double timeline_progress(const Timeline *timeline) {
    const SummaryList *points = &timeline->points;
    if (!timeline->is_whole)
        return summary_list_progress(points);
    const bool decodes = timeline->column_figure == SUMMARY_FIGURE_COUNT && points->count > 0;
    return decodes ? (double)timeline->value_count / (double)points->count : 1;
}
