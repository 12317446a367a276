/* Reads between refreshes: for the rows in sight, before a pause, and in the background. */
#include "engine/state.h"

/* Seconds that pausing waits for command lines. */
static const double pause_timeout = 0.02;

/* Any row may be scrolled to during a pause, so all are read first. */
void engine_pause(Engine *engine, bool paused) {
    Feed *live = engine_running_feed(engine);
    if (paused && live) {
        const Needs *needs = &engine->needs;
        const Sources shown = needs->shown & ~(Sources)SOURCE_REPLACED;
        const TaskList *processes = &engine->present.snapshot->processes;
        for (size_t i = 0; i < processes->count; i++) {
            const Task *process = processes->items[i];
            const Sources own = selection_covers(&needs->selection, process) ? shown : 0;
            live->kind->fill(live, process, own | SOURCE_OWNER, FILL_CHANGED);
            for (size_t j = 0; needs->threads && j < process->threads.count; j++)
                live->kind->fill(live, process->threads.items[j], shown, FILL_CHANGED);
        }
        live->kind->collect(live, pause_timeout);
        engine_show_revision(engine);
    }
    engine->plan.paused = paused;
}

void engine_fill_tasks(Engine *engine, const Task *const *tasks, size_t count, Sources sources) {
    Feed *live = engine_running_feed(engine);
    if (!live || engine->past)
        return;
    for (size_t i = 0; i < count; i++)
        live->kind->fill(live, tasks[i], sources, FILL_CHANGED);
    engine_show_revision(engine);
}

/* The sources that must be read from every member of a visible group or collapsed branch. */
static Sources summed_sources(const Engine *engine) {
    Wants wants = {0};
    for (size_t i = 0; i < engine->plan.columns.count; i++) {
        const Column *column = engine->plan.columns.items[i];
        if (column->summed || column->formula)
            column_add_wants(column, &wants);
    }
    return wants.sources & engine->needs.shown;
}

/* The sort column's sources are read too. Reading `stat` alone could replace an exact size of
 * memory by its rounded one, and so move the row. */
static void fill_rows(Engine *engine, size_t first, size_t count, Fill fill) {
    Feed *live = engine->live;
    const Sources summed = summed_sources(engine);
    for (size_t i = first; i < engine->table.count && i - first < count; i++) {
        const Row *row = &engine->table.rows[i];
        if (row->task)
            live->kind->fill(live, row->task, engine->needs.shown | engine->needs.wants.sources,
                             fill);
        for (size_t j = 0; summed && j < row->member_count; j++)
            live->kind->fill(live, row->members[j], summed, FILL_CHANGED);
    }
    const Task *focus =
        engine->plan.focus.pid ? snapshot_find(engine_snapshot(engine), engine->plan.focus) : NULL;
    if (focus)
        live->kind->fill(live, focus, SOURCE_OWNER | SOURCE_COMMAND | SOURCE_STATM | SOURCE_SWAP,
                         fill);
}

/* What is read can change the order, and so bring other rows into the range. */
void engine_fill_rows(Engine *engine, size_t first, size_t count, Fill fill) {
    enum { PASSES_MAX = 3 };
    for (size_t pass = 0; engine_running_feed(engine) && !engine->past && pass < PASSES_MAX;
         pass++) {
        fill_rows(engine, first, count, pass > 0 && fill == FILL_AGAIN ? FILL_FRESH : fill);
        if (!engine_revise_present(engine))
            return;
        engine_build_table(engine);
    }
}

bool engine_work(Engine *engine, double deadline) {
    Feed *live = engine_running_feed(engine);
    return live && live->kind->work(live, deadline);
}

int engine_descriptor(Engine *engine) {
    Feed *live = engine_running_feed(engine);
    return live ? live->kind->descriptor(live) : -1;
}

bool engine_collect(Engine *engine, double timeout) {
    Feed *live = engine_running_feed(engine);
    if (!live || !live->kind->collect(live, timeout))
        return false;
    engine_show_revision(engine);
    return true;
}
