/* Moves the engine on to the next interval, of the live feed or of a replay. */
#include "engine/state.h"

#include "table/verdict/judge_all.h"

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

static bool refresh_live(Engine *engine, double timeout, Error *error) {
    Feed *live = engine->live;
    const bool first = engine->present.snapshot->refreshes == 0;
    history_ring_revise(engine->ring, live->kind->snapshot(live));
    if (!live->kind->next(live, error))
        return false;
    engine->catalog.events.memory_wait = *live->memory_wait;
    if (engine->needs.wants.sources & SOURCES_BLOCKING)
        live->kind->collect(live, timeout);
    if (engine->restart_due || first)
        engine_restart_now(engine);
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

bool engine_refresh(Engine *engine, double timeout, Error *error) {
    return engine->live ? refresh_live(engine, timeout, error) : refresh_replay(engine, error);
}

void engine_restart_totals(Engine *engine) {
    if (!engine->plan.paused) {
        engine->restart_due = true;
    } else if (engine->live) {
        engine_restart_now(engine);
        engine_build_table(engine);
    }
}
