/* The inside of an Engine, for the files of this folder. */
#pragma once

#include "engine/engine.h"
#include "engine/grouped.h"
#include "engine/profiler.h"
#include "history/ring.h"
#include "table/verdict/last_verdicts.h"

struct Engine {
    Feed *live;   /* NULL in a replay. */
    Replay *past; /* A recording, or the live screen's history while it is shown; else NULL. */
    GroupedSnapshot present, replayed; /* Of those two. */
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

    Profiler dismissed; /* The last one, which may still be closing. */
};

static inline GroupedSnapshot *engine_shown(Engine *engine) {
    return engine->past ? &engine->replayed : &engine->present;
}

void engine_build_table(Engine *engine);
/* Shows the snapshot at which `past` stands, with groups that start from its totals. */
void engine_show_past(Engine *engine);

/* Another replay of the same history, which the caller closes. */
Replay *engine_open_history(Engine *engine, int32_t only);
