/* Showing another time than now: from the live screen's history, or from a recording. */
#pragma once

#include "base/calendar.h"
#include "engine/engine.h"

/* Keeps at least the last `seconds` of a live feed, in at most `bytes`; with 0 bytes, nothing.
 * What history needs besides the plan is read from the next engine_apply() on. */
void engine_keep_history(Engine *engine, double seconds, size_t bytes);

typedef enum { TIME_MODE_LIVE, TIME_MODE_REWOUND, TIME_MODE_REPLAY } TimeMode;

TimeMode engine_time_mode(const Engine *engine);
/* Where the shown snapshot stands. The time_mode must not be TIME_MODE_LIVE. */
const Moment *engine_moment(const Engine *engine);
/* The feed's own snapshot, which goes on while the past is shown. */
const Snapshot *engine_present(const Engine *engine);

/* The frames of the recording, or of the live screen's history. */
FrameSource *engine_frames(Engine *engine);

/* False if there is nothing that way. Stepping on from a live feed's last interval returns to now.
 */
bool engine_seek(Engine *engine, SeekGoal where);
/* To now, or to the end of a recording. */
void engine_return(Engine *engine);

/* The interval that the table is compared with; NULL if there is none. */
const Snapshot *engine_baseline(const Engine *engine);
/* Call engine_apply() after these two. A NULL snapshot ends the comparison. */
void engine_set_baseline(Engine *engine, const Snapshot *snapshot, const Events *events);
/* Takes the oldest interval of the live screen's history. False if there is none. */
bool engine_set_oldest_baseline(Engine *engine);
