/* What the screen or a report wants to see, and the Needs that follow from it. */
#pragma once

#include "config/settings.h"
#include "table/catalog.h"
#include "table/table.h"

typedef struct {
    ColumnList columns;
    Query query;
    CountMode mode;
    GroupBy group_by;
    size_t group_limit;
    Sources command_sources; /* Extra sources that the screen needs to draw COMMAND. */
    uint32_t idle_rate;
    Facets facets;
    TaskKey focus;
    EventSet focus_events;
    Sources
        focus_rates; /* Shown for the focus alone and only as rates, so no totals start again. */
    TaskKey subject; /* While there is no focus, the one process that needs a verdict. */
    bool subject_is_branch; /* Its row is collapsed, so the verdict is of its descendants too. */
    bool was_reset;         /* The user has started the totals again. */
    bool searching;         /* Every command line must be current. */
    bool responsive; /* The run is interactive, so slow work is done in slices between keys. */
    bool starting;   /* The first frame has not been drawn, so loading BPF must wait. */
    bool system_wide;
    bool cpu_ipc;         /* The meters show each CPU's IPC, if counting is system-wide. */
    bool samples_history; /* The user wants samples in history. */
    bool rate_was_chosen; /* --sample-rate or --record decides what history gets instead. */
    bool paused;          /* Set by engine_pause(). */
    double linger_seconds;
} Plan;

/* Sets the columns and order from a screen, with `extras` before COMMAND. A name that is not known
 * is passed over, and its error added to `problems` if that is not NULL. */
void plan_use_screen(Plan *plan, Catalog *catalog, const Screen *screen, const StringList *extras,
                     StringList *problems);

/* Sets the parts that are options in the settings. */
void plan_use_options(Plan *plan, const Settings *settings);

/* Adds a column before COMMAND, unless the plan has it. */
void plan_add_column(Plan *plan, const Column *column);

Needs plan_needs(const Plan *plan, const Events *events);

/* What a change of needs means for the figures that have been measured so far. */
typedef enum {
    CHANGE_NONE,
    CHANGE_FOCUS,  /* One process has more to be measured. */
    CHANGE_TOTALS, /* Every process has, so all totals restart in order to stay comparable. */
} NeedsChange;

NeedsChange plan_compare_needs(const Needs *old, const Needs *needs);
