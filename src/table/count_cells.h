/* The cells of the columns that come from a Usage: counts, rates and ratios. */
#pragma once

#include "table/row.h"

/* The value of a COLUMN_COUNT, COLUMN_RATE or COLUMN_RATIO, for a task or for a sum of tasks. */
Value count_cell_value(const Row *row, const Column *column, const Context *context);

/* How many events the value of a COLUMN_RATIO rests on. */
double row_evidence(const Row *row, const Column *column, const Context *context);
