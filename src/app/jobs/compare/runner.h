/* Makes the single runs of a comparison. */
#pragma once

#include "app/app.h"
#include "table/compare/change.h"

#include <wordexp.h>

/* Zero-initialise it. */
struct CommandRunner {
    Launcher *launcher;
    wordexp_t baseline;
    char *const *arguments[SIDE_COUNT]; /* The baseline's are NULL if there is none. */
    Buffer tail;                        /* Of the last run's output. */
    Buffer last_output; /* The last lines of a run that failed, ready to be shown. */
    bool continued;     /* pmutop was stopped and continued, so a time may be wrong. */
};

/* Splits --baseline into words and starts the launcher. Call it before privileges_settle(). */
Status runner_open(App *app);
void runner_close(App *app);

/* Each returns STATUS_INTERRUPTED for a signal that asks for an end. A command that fails sets the
 * error. */

/* Counts `events`. On success, the caller releases the summary. Unless `refresh_ms` is 0, the
 * engine is refreshed that often, for what only its probes can measure. */
Status runner_count(App *app, Side side, EventSet events, int refresh_ms, Task **summary);
/* On success the engine has the run's profile, until profiler_stop(). */
Status runner_sample(App *app, Side side, SamplingRequest request);
