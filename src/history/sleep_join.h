/* Joins the fields of SOURCE_SLEEP of one task over consecutive intervals. */
#pragma once

#include "model/task.h"

/* Zero-initialise it for each joined interval. */
typedef struct {
    double seconds;
    Majority kind, waker, cause;
    bool has_gap; /* In some part its sleep was not measured. */
} SleepJoin;

/* Call it after the part's other fields have been merged into `sum`. */
void sleep_join_add(SleepJoin *join, Task *sum, const Task *part, double seconds);
