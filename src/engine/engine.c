#include "engine/state.h"

#include "base/alloc.h"

#include <stdlib.h>

static const double pause_patience = 0.02;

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
            replay_builtin_event(recording, (EventId)events->count, &events->items[events->count]);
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
        if (selection_covers(&engine->needs.selection, process) && !process->ended &&
            process->state[0] != 'Z')
            return true;
    }
    return false;
}

Catalog *engine_catalog(Engine *engine) {
    return &engine->catalog;
}

bool engine_parse_event(Engine *engine, const char *spec, Event *event, Error *error) {
    return engine->live ? engine->live->kind->parse_event(engine->live, spec, event, error)
                        : replay_parse_event(engine->past, spec, event, error);
}

void engine_list_events(Engine *engine, EventVisitor *visit, void *context) {
    if (engine->live)
        engine->live->kind->list_events(engine->live, visit, context);
    else
        replay_list_events(engine->past, visit, context);
}

void engine_record(Engine *engine, Wants wants) {
    engine->recorded = wants;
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

/* The live feed, unless there is none or the engine is paused. */
static Feed *running_feed(const Engine *engine) {
    return engine->plan.paused ? NULL : engine->live;
}

/* Takes the feed's newest snapshot of the present interval. Returns whether that is a new one. */
static bool revise_present(Engine *engine) {
    const Snapshot *snapshot = engine->live->kind->snapshot(engine->live);
    if (snapshot == engine->present.snapshot)
        return false;
    grouped_revise(&engine->present, snapshot);
    history_ring_revise(engine->ring, snapshot);
    return true;
}

static void show_revision(Engine *engine) {
    if (revise_present(engine) && !engine->past)
        engine_build_table(engine);
}

static void restart_now(Engine *engine) {
    Feed *live = engine->live;
    live->kind->restart_totals(live);
    grouped_start(&engine->present, live->kind->snapshot(live), &engine->plan,
                  engine->needs.wants.events);
}

/* Any row may be scrolled to during a pause, so all are read first. */
void engine_pause(Engine *engine, bool paused) {
    Feed *live = running_feed(engine);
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
        live->kind->collect(live, pause_patience);
        show_revision(engine);
    }
    engine->plan.paused = paused;
}

/* True if a needed file was not read before pausing. */
static bool lacks_sources(const Needs *had, const Needs *needs) {
    const Sources read = had->wants.sources | had->shown | SOURCE_STAT | SOURCE_OWNER;
    return (needs->wants.sources | needs->shown) & ~read & ~(Sources)SOURCE_COMMAND;
}

/* Returns whether something new must be measured. */
static bool tell_feed(Engine *engine, const Needs *needs) {
    Feed *live = engine->live;
    NeedsChange change = plan_compare_needs(&engine->needs, needs);
    if (engine->plan.paused)
        return change != CHANGE_NONE || lacks_sources(&engine->needs, needs);
    const bool was_system_wide = live->support.system_wide;
    engine->needs = *needs;
    /* A branch's verdict needs its members' waits. They are rates, so no totals start again. */
    if (engine->plan.subject_is_branch)
        engine->needs.wants.sources |= SOURCE_WAIT;
    engine->needs.wants.sources |= engine->plan.focus_rates;
    live->kind->want(live, &engine->needs);
    if (live->support.system_wide != was_system_wide)
        change = CHANGE_TOTALS;
    if (change == CHANGE_TOTALS && engine->present.snapshot->refreshes > 0) {
        restart_now(engine);
        engine->restart_due = true;
    } else {
        revise_present(engine);
    }
    return change != CHANGE_NONE;
}

static void tell_replay(Engine *engine, const Needs *needs) {
    const ReplayState *state = replay_state(engine->past);
    const bool more_events = state->events.count != needs->events->count;
    replay_want(engine->past, needs);
    if (more_events)
        grouped_start(&engine->replayed, state->snapshot, &engine->plan, needs->wants.events);
    else
        grouped_revise(&engine->replayed, state->snapshot);
    grouped_follow_plan(&engine->replayed, &engine->plan, needs->wants.events);
}

bool engine_apply(Engine *engine) {
    const Events *events = &engine->catalog.events;
    Needs needs = plan_needs(&engine->plan, engine->live ? events : engine_events(engine));
    needs.events = events;
    needs.sampling = engine->needs.sampling;
    if (!engine->live || !engine->plan.paused)
        engine->table_events = needs.wants.events;
    needs.wants.events |= engine->recorded.events;
    needs.kept = engine->keeps_history ? SOURCE_STAT | SOURCE_OWNER | SOURCE_CGROUP | SOURCE_IO : 0;
    needs.leaf_samples =
        engine->keeps_history && engine->plan.samples_history && !engine->plan.rate_was_chosen;
    if (engine->recorded.sources)
        needs.kept |= (engine->recorded.sources | SOURCE_STAT) & ~needs.wants.sources;
    needs.wants.sources |= engine->recorded.sources;
    needs.cgroup_times |= (engine->recorded.sources & SOURCE_CGROUP) != 0;
    needs.describes_cpus |= engine->recorded.sources != 0;
    needs.deferred |= needs.responsive ? needs.kept & ~needs.wants.sources : 0;
    bool unmeasured = false;
    if (engine->live) {
        unmeasured = tell_feed(engine, &needs);
        grouped_follow_plan(&engine->present, &engine->plan, engine->needs.wants.events);
    } else {
        engine->needs = needs;
    }
    if (engine->past)
        tell_replay(engine, &needs);
    engine_build_table(engine);
    return unmeasured;
}

void engine_want_facets(Engine *engine, Facets facets) {
    Feed *live = running_feed(engine);
    const bool changed = facets != engine->plan.facets;
    engine->plan.facets = facets;
    if (!changed || !live)
        return;
    engine->needs.facets = facets;
    live->kind->want(live, &engine->needs);
    show_revision(engine);
}

bool engine_prepare(Engine *engine, double deadline) {
    return engine->live && engine->live->kind->prepare(engine->live, deadline);
}

static void remember_verdicts(Engine *engine, const GroupedSnapshot *grouped,
                              const Events *events) {
    const Needs *needs = &engine->needs;
    const Context context = {grouped->snapshot, events, engine->plan.mode, &engine->last_verdicts};
    engine->last_verdicts.counted = needs->wants.events | needs->focus_events;
    if (needs->wants.verdict || needs->focus.pid)
        last_verdicts_advance(&engine->last_verdicts, &grouped->grouping, &context);
}

static bool refresh_live(Engine *engine, double patience, Error *error) {
    Feed *live = engine->live;
    const bool first = engine->present.snapshot->refreshes == 0;
    history_ring_revise(engine->ring, live->kind->snapshot(live));
    if (!live->kind->next(live, error))
        return false;
    engine->catalog.events.memory_wait = *live->memory_wait;
    if (engine->needs.wants.sources & SOURCES_BLOCKING)
        live->kind->collect(live, patience);
    if (engine->restart_due || first)
        restart_now(engine);
    else
        grouped_advance(&engine->present, live->kind->snapshot(live), engine->needs.wants.events);
    engine->restart_due = false;
    const Snapshot *snapshot = engine->present.snapshot;
    engine_add_samples(engine, &snapshot->samples);
    remember_verdicts(engine, &engine->present, &engine->catalog.events);
    if (!first)
        history_ring_add(engine->ring, &(FrameInput){snapshot, &engine->needs, &live->support, NULL,
                                                     FRAME_INTERVAL});
    if (!engine->past) {
        marks_prune(&engine->marks, snapshot);
        engine_build_table(engine);
    }
    return true;
}

/* Groups carry their totals on only from one interval to the very next. */
static bool refresh_replay(Engine *engine, Error *error) {
    const ReplayState *state = replay_state(engine->past);
    const bool started = state->moment.number > 0;
    const double totals_since = state->snapshot->totals_since;
    const bool found = replay_next(engine->past, error);
    const bool continues = found && started && state->moment.role == FRAME_INTERVAL &&
                           state->snapshot->totals_since == totals_since &&
                           !(state->snapshot->breaks & BREAK_DAMAGE);
    /* The events that a verdict needs depend on those that the recorded machine had. */
    engine->needs.wants = plan_needs(&engine->plan, engine_events(engine)).wants;
    engine->table_events = engine->needs.wants.events;
    if (continues)
        grouped_advance(&engine->replayed, state->snapshot, engine->table_events);
    else
        grouped_start(&engine->replayed, state->snapshot, &engine->plan, engine->table_events);
    remember_verdicts(engine, &engine->replayed, engine_events(engine));
    engine_build_table(engine);
    return found;
}

bool engine_refresh(Engine *engine, double patience, Error *error) {
    return engine->live ? refresh_live(engine, patience, error) : refresh_replay(engine, error);
}

void engine_fill_tasks(Engine *engine, const Task *const *tasks, size_t count, Sources sources) {
    Feed *live = running_feed(engine);
    if (!live || engine->past)
        return;
    for (size_t i = 0; i < count; i++)
        live->kind->fill(live, tasks[i], sources, FILL_CHANGED);
    show_revision(engine);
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

/* The sources of the order are read too, since `stat` alone can replace an exact size by a rough
 * one. */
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
    for (size_t pass = 0; running_feed(engine) && !engine->past && pass < PASSES_MAX; pass++) {
        fill_rows(engine, first, count, pass > 0 && fill == FILL_AGAIN ? FILL_FRESH : fill);
        if (!revise_present(engine))
            return;
        engine_build_table(engine);
    }
}

bool engine_work(Engine *engine, double deadline) {
    Feed *live = running_feed(engine);
    return live && live->kind->work(live, deadline);
}

int engine_descriptor(Engine *engine) {
    Feed *live = running_feed(engine);
    return live ? live->kind->descriptor(live) : -1;
}

bool engine_collect(Engine *engine, double patience) {
    Feed *live = running_feed(engine);
    if (!live || !live->kind->collect(live, patience))
        return false;
    show_revision(engine);
    return true;
}

void engine_restart_totals(Engine *engine) {
    if (!engine->plan.paused) {
        engine->restart_due = true;
    } else if (engine->live) {
        restart_now(engine);
        engine_build_table(engine);
    }
}

void engine_add_rest(Engine *engine, const Task *whole) {
    group_totals_add_rest(&engine->present.grouping, &whole->usage);
    engine_build_table(engine);
}
