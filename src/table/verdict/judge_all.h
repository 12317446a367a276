/* Gives every row of an interval its verdict, for the next interval to favour. */
#pragma once

#include "table/groups/group.h"

/* Call it once after each refresh. It replaces `verdicts`. */
void last_verdicts_advance(LastVerdicts *verdicts, const GroupTotals *grouping,
                           const Context *context);
