/* A comparison's numbers as people read them. */
#pragma once

#include "table/compare/change.h"
#include "table/format.h"

/* Times are in ms or s, since a column's own format is too coarse for a short run. */
Formatted amount_text(double amount, Format format);

/* The decimals that tell the two ends of an interval of percentages apart, from 0 to 4. */
int percent_decimals(MeanInterval percent);
