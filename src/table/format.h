/* Values as people read them, and as programs do. */
#pragma once

#include "base/buffer.h"
#include "table/row.h"

typedef struct {
    char text[48];
} Formatted;

typedef enum {
    STYLE_SHORT, /* For the screen: 1.02G. */
    STYLE_LONG,  /* For a text report: counts and formulas in full. */
} FormatStyle;

/* "-1" if it is missing, empty if it is blank, and with a leading "~" if it is an estimate. */
Formatted format_value(Value value, Format format, FormatStyle style);

/* The same for a cell, whose text is returned as it is. */
const char *format_cell(Cell cell, Format format, FormatStyle style, Formatted *room);
/* What goes before that for a text cell: "~" if it is an estimate, and otherwise "". */
const char *format_text_mark(Cell cell);

/* In base units and with no mark; a date as RFC 3339. */
Formatted format_plain(Value value, Format format);

/* RFC 3339 in UTC, to the millisecond. */
Formatted format_timestamp(double seconds);
/* The local time of day. */
Formatted format_time_of_day(double seconds);
Formatted format_date_and_time(double seconds);
/* Roughly, as in 45s, 12m or 3h20m. */
Formatted format_span(double seconds);

/* Appends the names of the notes, with `separator` between them. */
void format_notes(Buffer *out, Notes notes, const char *separator);

/* Appends the lines that join a row to its parent. */
void format_tree_guides(Buffer *out, const Row *row, bool unicode);
