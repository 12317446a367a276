/* The sampling for the stacks that --record keeps, or with --sample-rate the screen's history. */
#pragma once

#include "app/app.h"

/* Call it after the first refresh, and before a command is let go. It fails only if the options ask
 * for samples by name. Otherwise the recording goes on without. */
bool recorded_samples_start(App *app);
