/* Counts an event over a short loop that triggers every built-in event. An event that a hypervisor
 * filters still opens, so only counting shows that it does not work. */
#pragma once

#include "events/probe.h"

/* Returns 0 if the event counted, ENODATA if it was on a counter throughout and counted nothing,
 * and another errno value if the trial shows neither. */
EventProbe trial_run;
