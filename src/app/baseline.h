/* --baseline-from, --baseline-to and --baseline-file. */
#pragma once

#include "app/app.h"

/* Gives the engine the baseline that the options name, if they name one. */
bool baseline_load(App *app);
