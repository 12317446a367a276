/* Gives the live feed or the replay the needs that follow from the plan. */
#include "engine/state.h"

void engine_record(Engine *engine, Wants wants) {
    engine->recorded = wants;
}

/* True if a needed file was not read before pausing. */
static bool lacks_sources(const Needs *had, const Needs *needs) {
    const Sources read = had->wants.sources | had->shown | SOURCE_STAT | SOURCE_OWNER;
    return (needs->wants.sources | needs->shown) & ~read & ~(Sources)SOURCE_COMMAND;
}

/* Returns whether something new must be measured. */
static bool apply_to_feed(Engine *engine, const Needs *needs) {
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
        engine_restart_now(engine);
        engine->restart_due = true;
    } else {
        engine_revise_present(engine);
    }
    return change != CHANGE_NONE;
}

static void apply_to_replay(Engine *engine, const Needs *needs) {
    const ReplayState *state = replay_state(engine->past);
    const bool more_events = state->events.count != needs->events->count;
    replay_want(engine->past, needs);
    if (more_events)
        grouped_start(&engine->replayed, state->snapshot, &engine->plan, needs->wants.events);
    else
        grouped_revise(&engine->replayed, state->snapshot);
    grouped_follow_plan(&engine->replayed, &engine->plan, needs->wants.events);
}

/* Adds what is measured only to be kept, in the screen's history or in a recording. */
static void add_kept_needs(const Engine *engine, Needs *needs) {
    const Wants *recorded = &engine->recorded;
    if (engine->keeps_history) {
        needs->kept = SOURCE_STAT | SOURCE_OWNER | SOURCE_CGROUP | SOURCE_IO;
        needs->leaf_samples = engine->plan.samples_history && !engine->plan.rate_was_chosen;
    }
    if (recorded->sources) {
        needs->kept |= (recorded->sources | SOURCE_STAT) & ~needs->wants.sources;
        needs->cgroup_times |= (recorded->sources & SOURCE_CGROUP) != 0;
        needs->describes_cpus = true;
    }
    needs->wants.sources |= recorded->sources;
    needs->wants.events |= recorded->events;
    if (needs->responsive)
        needs->deferred |= needs->kept & ~needs->wants.sources;
}

bool engine_apply(Engine *engine) {
    const Events *events = &engine->catalog.events;
    Needs needs = plan_needs(&engine->plan, engine->live ? events : engine_events(engine));
    needs.events = events;
    needs.sampling = engine->needs.sampling;
    if (!engine->live || !engine->plan.paused)
        engine->table_events = needs.wants.events;
    add_kept_needs(engine, &needs);
    bool unmeasured = false;
    if (engine->live) {
        unmeasured = apply_to_feed(engine, &needs);
        grouped_follow_plan(&engine->present, &engine->plan, engine->needs.wants.events);
    } else {
        engine->needs = needs;
    }
    if (engine->past)
        apply_to_replay(engine, &needs);
    engine_build_table(engine);
    return unmeasured;
}

void engine_want_facets(Engine *engine, Facets facets) {
    Feed *live = engine_running_feed(engine);
    const bool changed = facets != engine->plan.facets;
    engine->plan.facets = facets;
    if (!changed || !live)
        return;
    engine->needs.facets = facets;
    live->kind->want(live, &engine->needs);
    engine_show_revision(engine);
}
