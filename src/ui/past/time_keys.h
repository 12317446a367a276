/* The keys that move through time. */
#pragma once

#include "ui/actions/actions.h"

/* The argument of the first two is -1 for back and 1 for forward. */
Action action_step_time, action_find_peak, action_go_to_time, action_return_to_now;

/* If the action needs the present while the past is shown, says so and returns true. */
bool time_keys_refuse(Ui *ui, Action *action);
