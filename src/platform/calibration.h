/* The calibration of PERCENT_MEMORY_WAIT, for those who can wait a few tens of milliseconds. */
#pragma once

#include "model/event.h"

/* Unless `estimate` is missing already, runs it, and marks `estimate` as missing if it fails. */
void calibration_check(Event *estimate);
