/* Showing another time than now: from the live screen's history, or from a recording. */
#pragma once

#include "base/calendar.h"
#include "engine/engine.h"

/* Keeps at least the last `seconds` of a live feed, in at most `bytes`; with 0 bytes, nothing.
 * What history needs besides the plan is read from the next engine_apply() on. */
void engine_keep_history(Engine *engine, double seconds, size_t bytes);

typedef enum { TIME_MODE_LIVE, TIME_MODE_REWOUND, TIME_MODE_REPLAY } TimeMode;

TimeMode engine_time_mode(const Engine *engine);
/* The position of the shown snapshot in history. The past must be shown. */
const Moment *engine_moment(const Engine *engine);
/* The live feed's newest snapshot, even while rewound. In a replay it is the shown one. */
const Snapshot *engine_present(const Engine *engine);

/* The frames of the recording, or of the live screen's history. */
FrameSource *engine_frames(Engine *engine);
/* The PastProfile.leaf_source for these frames. */
Feed *engine_leaf_source(Engine *engine, const FrameSource *frames);

/* Shows another interval, or returns false if there is none in that direction. Stepping on from the
 * last interval of the live history returns to the present. */
bool engine_seek(Engine *engine, SeekGoal where);
/* Returns to the present, or goes to the end of a recording. */
void engine_return(Engine *engine);

/* The interval that the table is compared with; NULL if there is none. */
const Snapshot *engine_baseline(const Engine *engine);
/* Call engine_apply() after these two. A NULL snapshot ends the comparison. */
void engine_set_baseline(Engine *engine, const Snapshot *snapshot, const Events *events);
/* Takes the oldest interval of the live screen's history. False if there is none. */
bool engine_set_oldest_baseline(Engine *engine);
/* After setting a baseline that is from another recording, which must stay open. */
void engine_set_baseline_frames(Engine *engine, FrameSource *source);
FrameSource *engine_baseline_frames(Engine *engine);
