/* Loads the settings, overrides them with the options, and makes the engine's plan from both. */
#pragma once

#include "app/app.h"

/* The engine must be open. */
Status prepare(App *app);
