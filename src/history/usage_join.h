/* Joins the Usage of one task over consecutive intervals. */
#pragma once

#include "model/task.h"

/* Clears the deltas for the next joined interval, and keeps the totals. */
void usage_join_begin(Usage *usage);
/* Adds the part's deltas. With `own_totals` they are added to the totals too. Otherwise the part's
 * totals replace those of the sum. */
void usage_join_add(Usage *sum, const Task *part, bool own_totals);
/* Makes the deltas or the totals lower bounds. */
void usage_join_mark_partial(Usage *usage, UsagePart part);
