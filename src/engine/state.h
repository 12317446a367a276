/* The inside of an Engine, for the files of this folder. */
#pragma once

#include "engine/engine.h"
#include "engine/grouped.h"
#include "engine/past_profile.h"
#include "engine/profile_worker.h"
#include "history/ring.h"
#include "table/verdict/last_verdicts.h"

/* The run of sampling that the engine has asked for. See profiler.h. */
typedef struct {
    uint32_t last_run;
    uint64_t next_set; /* The sequence number of the first set that has not been added. */
    SampleFilter filter;
    ProfileDetail detail;
    SamplingRequest kept;    /* For history. It runs whenever no live profile does. */
    ProfileWorker *worker;   /* NULL while nothing is sampled. */
    ProfileWorker *stopping; /* The one before, which may still be freeing its memory. */
    /* In place of a worker, for the profile of a period of history. */
    PastProfile *past;
    Profile *past_profile; /* As last built. */
    ProfileFocus past_focus;
    bool past_is_read, past_is_built;
} Profiler;

struct Engine {
    Feed *live;   /* NULL in a replay. */
    Replay *past; /* A recording, or the live screen's history while it is shown; else NULL. */
    GroupedSnapshot present, replayed; /* The snapshots of `live` and of `past`. */
    FrameSource *baseline_frames;      /* If the baseline is from elsewhere; or NULL. */
    HistoryRing *ring;
    bool keeps_history;

    Catalog catalog;
    Plan plan;
    Needs needs;           /* As last given to the live feed, or to a recording. */
    Wants recorded;        /* What a recording takes besides what the plan needs. */
    EventSet table_events; /* The events that the plan alone needs. */
    bool restart_due;      /* Totals start again at the next refresh. */

    Marks marks;
    LastVerdicts last_verdicts;
    Table table;

    Profiler profiler;
};

static inline GroupedSnapshot *engine_shown(Engine *engine) {
    return engine->past ? &engine->replayed : &engine->present;
}

/* The live feed, unless there is none or the engine is paused. */
static inline Feed *engine_running_feed(const Engine *engine) {
    return engine->plan.paused ? NULL : engine->live;
}

/* Adds the sets of the present run to its profile, unless they have been added already. */
void engine_add_samples(Engine *engine, const SampleSets *sets);
void engine_close_profiler(Engine *engine);

void engine_build_table(Engine *engine);
/* Shows the snapshot at which `past` stands, with groups that start from its totals. */
void engine_show_past(Engine *engine);

/* Takes the feed's newest snapshot of the present interval. Returns whether that is a new one. */
bool engine_revise_present(Engine *engine);
/* The same, and rebuilds the table if the present is shown and has changed. */
void engine_show_revision(Engine *engine);
/* Restarts the totals of the live feed and of its groups, without waiting for a refresh. */
void engine_restart_now(Engine *engine);
/* Another replay of the same history, which the caller closes. */
Replay *engine_open_history(Engine *engine, int32_t only);
