/* The keys that move through time. */
#pragma once

#include "ui/actions/actions.h"

/* The argument of the first two is -1 for back and 1 for forward. */
Action action_step_time, action_find_peak, action_go_to_time, action_return_to_now;
/* The argument is 1 to zoom the timeline in, and -1 to zoom it out. */
Action action_zoom_time;

/* Makes the shown moment the baseline, or ends the comparison. */
Action action_set_baseline;

/* Reading a long past is done in slices between keys. time_keys_work() does one slice, finishes a
 * search for a peak that waited for it, and returns whether the screen must be drawn again. */
bool time_keys_have_work(const Ui *ui);
bool time_keys_work(Ui *ui);

/* If the action needs the present while the past is shown, says so and returns true. */
bool time_keys_refuse(Ui *ui, Action *action);
