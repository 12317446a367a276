/* Counts an event over a short loop that fires every built-in event. A hypervisor lets an event
 * that it filters open, so nothing else tells it from one that works. */
#pragma once

#include "events/probe.h"

/* Returns 0 if the event counted, ENODATA if it was on a counter throughout and counted nothing,
 * and another errno value if the trial shows neither. */
EventProbe trial_run;
