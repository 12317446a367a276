/* A row's cells as changes since the baseline. In a table with no baseline, these give values. */
#pragma once

#include "table/format.h"

/* "new" or "vanished"; NULL for a row that is neither. */
const char *row_presence_name(const Row *row);

/* Whether the cell shows a change. Texts, times, IDs and settings keep their values. */
bool change_applies(const Row *row, const Column *column);

/* The two values that a change is between. Where the row did not exist, an amount is 0 and a ratio
 * is blank. Call change_before() only where a change applies. */
Cell change_after(const Row *row, const Column *column, const Context *context);
Value change_before(const Row *row, const Column *column, const Context *context);

/* What is shown and sorted by: the change where one applies, and otherwise the value. */
Cell change_cell(const Row *row, const Column *column, const Context *context);

/* As format_cell() and format_plain(), for a cell from change_cell(). A change has a sign, and one
 * of -1 is written -1.0, since -1 means that a value is missing. */
const char *change_format(const Row *row, const Column *column, Cell cell, FormatStyle style,
                          Formatted *room);
Formatted change_format_plain(const Row *row, const Column *column, Value value);
