/* The engine turns the snapshots of a live feed or of a replay into a table. The screen and the
 * reports describe what they want in a Plan, and the feed measures only what that needs. */
#pragma once

#include "engine/plan.h"
#include "history/replay.h"
#include "model/feed.h"

typedef struct Engine Engine;

/* The engine closes the feed or the replay that it is given. */
Engine *engine_open(Feed *live);
Engine *engine_open_replay(Replay *recording);
void engine_close(Engine *engine);

/* None of these does any I/O. What they return is valid until a call further down changes it. To
 * keep the snapshot for longer, hold it. */

/* Call engine_apply() after changing it. */
Plan *engine_plan(Engine *engine);
const Snapshot *engine_snapshot(const Engine *engine);
const Table *engine_table(const Engine *engine);
/* The needs that the feed was last given. */
const Needs *engine_needs(const Engine *engine);
const Events *engine_events(const Engine *engine);
const CountingSupport *engine_counting_support(const Engine *engine);
Context engine_context(const Engine *engine);
double engine_coverage(const Engine *engine);
/* Whether any watched process is still alive. */
bool engine_has_watched(const Engine *engine);

/* Finding a column may add its event, which probes the machine. */
Catalog *engine_catalog(Engine *engine);
bool engine_parse_event(Engine *engine, const char *spec, Event *event, Error *error);
void engine_list_events(Engine *engine, EventVisitor *visit, void *context);

/* Adds what a recording keeps to what is measured for every watched process. It takes effect at the
 * next engine_apply(). */
void engine_record(Engine *engine, Wants wants);

/* Rebuilds the table from the data in hand. Returns whether something new must be measured. */
bool engine_apply(Engine *engine);

/* While it is paused, the engine keeps showing the same snapshot and does not call the feed. Call
 * engine_apply() afterwards. */
void engine_pause(Engine *engine, bool paused);

/* Changes only that part of the plan, which needs no new table. */
void engine_want_facets(Engine *engine, Facets facets);

/* Reads ahead for a refresh until `deadline`, on the steady clock. Returns whether more is left. */
bool engine_prepare(Engine *engine, double deadline);
/* Waits up to `timeout` seconds for a command line that the filter or the order needs. */
bool engine_refresh(Engine *engine, double timeout, Error *error);

/* Reads the sources that are needed only for visible rows, for this range of rows and for the
 * focused process. The range may extend past the table's end. */
void engine_fill_rows(Engine *engine, size_t first, size_t count, Fill fill);
/* Reads `sources` for some tasks of the snapshot. */
void engine_fill_tasks(Engine *engine, const Task *const *tasks, size_t count, Sources sources);

/* The feed's work between refreshes: see FeedKind. */
bool engine_work(Engine *engine, double deadline);
/* -1 while nothing is to be waited for. */
int engine_descriptor(Engine *engine);
bool engine_collect(Engine *engine, double timeout);

/* Restarts the totals at the next refresh, since an interval cannot be split. While the engine is
 * paused, it restarts them at once. */
void engine_restart_totals(Engine *engine);

/* Adds to the group "(other)" what the totals of `whole` have beyond those of all the groups. */
void engine_add_rest(Engine *engine, const Task *whole);
