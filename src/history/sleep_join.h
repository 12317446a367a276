/* Joins the fields of SOURCE_SLEEP of one task over consecutive intervals. */
#pragma once

#include "model/task.h"

enum { SLEEP_SHARE_COUNT = 7 }; /* The fields that are percentages of the interval. */

/* A part may leave out a task that has not changed, so each part's values hold until the next one's
 * begin. Times are seconds into the joined interval. Zero-initialise it. */
typedef struct {
    bool begun, has_gap; /* It has a part; in some part its sleep was not measured. */
    Sources first_known; /* SOURCE_SLEEP, if the first part had it. */
    Task *latest;        /* The last part's values; NULL while those are the sum's own. */
    double first_start, latest_start, latest_end;
    double seconds; /* Of the parts before the latest, those that were measured. */
    Majority kind, waker, cause;
    double merged[SLEEP_SHARE_COUNT]; /* Of the processes merged into it: percent times seconds. */
} SleepJoin;

/* Call it after the part's other fields have been merged into `sum`. */
void sleep_join_add(SleepJoin *join, Task *sum, const Task *part, double start, double end);

/* Adds the sleep of an ended process, whose sum is `term`. */
void sleep_join_merge(SleepJoin *join, const SleepJoin *term_join, const Task *term);

/* Completes `record`, which is a copy of the sum. Its percentages become those of the whole
 * interval, also if the task lived through only a part of it. */
void sleep_join_finish(SleepJoin join, Task *record, double interval);

/* Leaves it ready for the next joined interval. */
void sleep_join_clear(SleepJoin *join);
