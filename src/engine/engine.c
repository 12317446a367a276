#include "engine/state.h"

#include "base/alloc.h"
#include "model/ending.h"

#include <stdlib.h>

static bool parse_event(void *engine, const char *spec, Event *event, Error *error) {
    return engine_parse_event(engine, spec, event, error);
}

static Engine *open_on(Feed *live, Replay *recording) {
    Engine *engine = alloc_array(1, sizeof *engine);
    engine->live = live;
    engine->past = recording;
    engine->ring = history_ring_open();
    engine->plan.query.filter = "";
    engine->plan.idle_rate = 1;
    engine->catalog.parse_event = parse_event;
    engine->catalog.context = engine;
    Events *events = &engine->catalog.events;
    for (; events->count < EVENT_BUILTIN_COUNT; events->count++) {
        if (live)
            live->kind->builtin_event(live, (EventId)events->count, &events->items[events->count]);
        else
            recorded_events_builtin(replay_recorded_events(recording), (EventId)events->count,
                                    &events->items[events->count]);
    }
    events->memory_wait = live ? *live->memory_wait : (Event){.notes = NOTE_APPROXIMATE};
    snapshot_assign(&engine_shown(engine)->snapshot,
                    live ? live->kind->snapshot(live) : replay_state(recording)->snapshot);
    return engine;
}

Engine *engine_open(Feed *live) {
    return open_on(live, NULL);
}

Engine *engine_open_replay(Replay *recording) {
    return open_on(NULL, recording);
}

void engine_close(Engine *engine) {
    if (!engine)
        return;
    engine_close_profiler(engine);
    replay_close(engine->past);
    if (engine->live)
        engine->live->kind->close(engine->live);
    history_ring_close(engine->ring);
    table_free(&engine->table);
    grouped_free(&engine->present);
    grouped_free(&engine->replayed);
    last_verdicts_free(&engine->last_verdicts);
    marks_free(&engine->marks);
    column_list_free(&engine->plan.columns);
    catalog_free(&engine->catalog);
    free(engine);
}

Plan *engine_plan(Engine *engine) {
    return &engine->plan;
}

const Snapshot *engine_snapshot(const Engine *engine) {
    return engine->past ? engine->replayed.snapshot : engine->present.snapshot;
}

const Table *engine_table(const Engine *engine) {
    return &engine->table;
}

const Needs *engine_needs(const Engine *engine) {
    return &engine->needs;
}

/* A replay learns of an added event only at the next engine_apply(). */
const Events *engine_events(const Engine *engine) {
    const Events *replayed = engine->past ? &replay_state(engine->past)->events : NULL;
    return replayed && replayed->count == engine->catalog.events.count ? replayed
                                                                       : &engine->catalog.events;
}

const CountingSupport *engine_counting_support(const Engine *engine) {
    return engine->past ? &replay_state(engine->past)->support : &engine->live->support;
}

/* While the screen is rewound, the last verdicts are those of the present, and do not apply. */
Context engine_context(const Engine *engine) {
    return (Context){engine_snapshot(engine), engine_events(engine), engine->plan.mode,
                     engine->live && engine->past ? NULL : &engine->last_verdicts};
}

double engine_coverage(const Engine *engine) {
    return snapshot_coverage(engine_snapshot(engine), &engine->needs,
                             engine->table_events & events_countable(engine_events(engine)));
}

bool engine_has_watched(const Engine *engine) {
    const TaskList *processes = &engine_snapshot(engine)->processes;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        if (selection_covers(&engine->needs.selection, process) && !task_has_exited(process))
            return true;
    }
    return false;
}

Catalog *engine_catalog(Engine *engine) {
    return &engine->catalog;
}

bool engine_parse_event(Engine *engine, const char *spec, Event *event, Error *error) {
    if (engine->live)
        return engine->live->kind->parse_event(engine->live, spec, event, error);
    return recorded_events_parse(replay_recorded_events(engine->past), spec, event, error);
}

void engine_list_events(Engine *engine, EventVisitor *visit, void *context) {
    if (engine->live)
        engine->live->kind->list_events(engine->live, visit, context);
    else
        recorded_events_list(replay_recorded_events(engine->past), visit, context);
}

void engine_build_table(Engine *engine) {
    const Context context = engine_context(engine);
    table_build(&engine->table, &engine->plan.query, &engine_shown(engine)->grouping,
                &engine->marks, &context);
}

void engine_show_past(Engine *engine) {
    grouped_start(&engine->replayed, replay_state(engine->past)->snapshot, &engine->plan,
                  engine->needs.wants.events);
    engine_build_table(engine);
}

bool engine_revise_present(Engine *engine) {
    const Snapshot *snapshot = engine->live->kind->snapshot(engine->live);
    if (snapshot == engine->present.snapshot)
        return false;
    grouped_revise(&engine->present, snapshot);
    history_ring_revise(engine->ring, snapshot);
    return true;
}

void engine_show_revision(Engine *engine) {
    if (engine_revise_present(engine) && !engine->past)
        engine_build_table(engine);
}

void engine_restart_now(Engine *engine) {
    Feed *live = engine->live;
    live->kind->restart_totals(live);
    grouped_start(&engine->present, live->kind->snapshot(live), &engine->plan,
                  engine->needs.wants.events);
}

void engine_add_rest(Engine *engine, const Task *whole) {
    group_totals_add_rest(&engine->present.grouping, &whole->usage);
    engine_build_table(engine);
}
