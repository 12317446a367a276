/* The file of --record or --replay. */
#pragma once

#include "app/app.h"

/* Opens the file of --replay, and sets `app->replay`. */
bool recording_open_replay(App *app);
/* Opens the file of --record, and has the engine measure all that is to be kept. */
bool recording_start(App *app);

/* These do nothing without --record. */

bool recording_add(App *app, FrameRole role);
/* The interval that ends a run, with the samples that were still being named. */
bool recording_add_last(App *app);
bool recording_add_summary(App *app, const Report *report);
/* Commits what is left. */
bool recording_close(App *app);
