#include "app/recording.h"

#include "app/replay_times.h"
#include "base/alloc.h"
#include "base/calendar.h"
#include "engine/profiler.h"
#include "history/replay.h"
#include "platform/privileges.h"
#include "table/filter.h"
#include "table/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const EventSet default_events = 1 << EVENT_CYCLES | 1 << EVENT_INSTRUCTIONS |
                                       1 << EVENT_L1D_READS | 1 << EVENT_L1D_READ_MISSES |
                                       1 << EVENT_L1D_WRITES | 1 << EVENT_L1D_WRITE_MISSES;

static bool open_store(App *app, const char *path, StoreMode mode) {
    privileges_suspend();
    app->store = store_open(path, mode, app->options.keep, &app->error);
    privileges_resume();
    return app->store != NULL;
}

/* Reports of groups never show an ended process by itself. -p needs each one's PID. */
static EndedProcesses ended_processes(const App *app) {
    const Options *options = &app->options;
    const bool groups = options->group_by != GROUP_BY_NONE || options->format->exports;
    if (app->interactive || !groups || options->selection.pid_count > 0)
        return ENDED_KEPT_APART;
    return *options->filter ? ENDED_MERGED_BY_COMMAND : ENDED_MERGED;
}

bool recording_open_replay(App *app) {
    const Options *options = &app->options;
    if (!open_store(app, options->replay, STORE_READ))
        return false;
    FrameSource *source = store_frames(app->store);
    ReplayOptions replay = {.bounded = options->from || options->to,
                            .from = -INFINITY,
                            .to = INFINITY,
                            .length = options->delay / 1000.0,
                            .ended = ended_processes(app)};
    Period held = {0, 0};
    if (!frame_source_period(source, &held) && *source->failure.message)
        return error_set(&app->error, "%s", source->failure.message);
    if (!replay_times_choose(options, source, &replay.from, &replay.to, &app->error))
        return false;
    FrameRange range;
    if (replay.bounded && !source->kind->span(source, replay.from, replay.to, &range))
        return error_set(&app->error, "%s has nothing at that time: it runs from %s to %s",
                         options->replay, format_date_and_time(held.first).text,
                         format_date_and_time(held.last).text);
    app->replay = replay_open(source, replay);
    return true;
}

bool recording_start(App *app) {
    const Plan *plan = engine_plan(app->engine);
    Wants wants = {.events = app->options.columns || app->options.screen ? 0 : default_events};
    for (size_t i = 0; i < column_table_count; i++) {
        const Section section = column_table[i].section;
        if (section == SECTION_PROCESS || section == SECTION_IO || section == SECTION_KERNEL ||
            section == SECTION_LIMITS)
            wants.sources |= column_table[i].source;
    }
    wants.sources |= SOURCE_SLEEP;
    wants.sources |= plan->system_wide ? (Sources)(SOURCE_WAITS_FOR | SOURCE_NETWORK) : 0;
    ColumnList counts = {0};
    column_add_counts(plan->query.sort, &counts);
    for (size_t i = 0; i < plan->columns.count; i++) {
        column_add_wants(plan->columns.items[i], &wants);
        column_add_counts(plan->columns.items[i], &counts);
    }
    for (size_t i = 0; i < counts.count; i++) {
        const char *name = counts.items[i]->name;
        if (*name != '{')
            continue;
        char *spec = alloc_substring(name + 1, strlen(name) - 2);
        spelling_list_add(&app->spellings, spec, counts.items[i]->metric);
        free(spec);
    }
    column_list_free(&counts);
    engine_plan(app->engine)->facets |= facets_recorded;
    engine_record(app->engine, wants);
    return open_store(app, app->options.record, STORE_RECORD);
}

static bool add(App *app, const Snapshot *snapshot, FrameRole role) {
    if (!app->options.record)
        return true;
    const FrameInput input = {snapshot, engine_needs(app->engine),
                              engine_counting_support(app->engine), &app->spellings, role};
    privileges_suspend();
    const bool added = store_add(app->store, &input, &app->error);
    privileges_resume();
    return added;
}

/* The processes that have a row or are summed in one. A process that has just ended may have no
 * row, and is taken if it meets the query itself. */
static TaskList selected_processes(Engine *engine) {
    const Table *table = engine_table(engine);
    Map listed = {0};
    for (const Row *row = table->rows; row < table->rows + table->count; row++) {
        if (row->task)
            map_put(&listed, (uintptr_t)row->task->process, engine);
        for (size_t i = 0; i < row->member_count; i++)
            map_put(&listed, (uintptr_t)row->members[i], engine);
    }
    const Plan *plan = engine_plan(engine);
    const Context context = engine_context(engine);
    TaskList selected = {0};
    for (size_t i = 0; i < context.snapshot->processes.count; i++) {
        const Task *process = context.snapshot->processes.items[i];
        if (map_get(&listed, (uintptr_t)process) ||
            (process->ended && !plan->group_by &&
             filter_matches_task(plan->query.filter, process) &&
             row_meets(&(Row){.task = process}, plan->query.where, &context)))
            task_list_add(&selected, process);
    }
    map_free(&listed);
    return selected;
}

static bool add_selected(App *app, Snapshot draft, FrameRole role) {
    const Options *options = &app->options;
    if (!options->record || (!*options->filter && !options->where))
        return add(app, &draft, role);
    draft.processes = selected_processes(app->engine);
    draft.selective = true;
    const bool added = add(app, &draft, role);
    task_list_free(&draft.processes);
    return added;
}

bool recording_add(App *app, FrameRole role) {
    return add_selected(app, *engine_snapshot(app->engine), role);
}

bool recording_add_last(App *app) {
    Snapshot draft = *engine_snapshot(app->engine);
    if (!engine_needs(app->engine)->sampling.kept)
        return add_selected(app, draft, FRAME_INTERVAL);
    const SampleSets *const parts[] = {&draft.samples, profiler_finish_keeping(app->engine)};
    SampleSets all = {0};
    for (size_t part = 0; part < LENGTH(parts); part++)
        for (size_t i = 0; i < parts[part]->count; i++)
            sample_sets_add(&all, sample_set_hold(parts[part]->items[i]));
    draft.samples = all;
    const bool added = add_selected(app, draft, FRAME_INTERVAL);
    sample_sets_free(&all);
    return added;
}

bool recording_add_summary(App *app, const Report *report) {
    const Task *summary = report->rows[0].task;
    Snapshot snapshot = *report->context.snapshot;
    snapshot.processes = (TaskList){&summary, 1, 1};
    snapshot.processors.count = snapshot.samples.count = 0;
    return add(app, &snapshot, FRAME_SUMMARY) && recording_close(app);
}

bool recording_close(App *app) {
    if (!app->options.record || !app->store)
        return true;
    privileges_suspend();
    const bool closed = store_close(app->store, &app->error);
    privileges_resume();
    app->store = NULL;
    return closed;
}
