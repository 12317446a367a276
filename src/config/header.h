/* The header as a setting: its columns, and the meters that they can hold. */
#pragma once

#include "table/meters/meter_table.h"

enum { METERS_MAX = 16 /* In one column. */, HEADER_COLUMNS_MAX = 4 };

typedef struct {
    MeterKind kind;
    MeterStyle style;
} Meter;

typedef struct {
    Meter items[METERS_MAX];
    size_t count;
} MeterList;

bool meter_list_equal(const MeterList *a, const MeterList *b);

/* HEADER_LAYOUT_AUTO depends on the size of the terminal. The other layouts have htop's names. */
enum { HEADER_LAYOUT_AUTO, HEADER_LAYOUT_COUNT = 14 };

extern const char *const header_layout_names[HEADER_LAYOUT_COUNT];

/* Sets each column's percentage of the width. Returns the number of columns, or 0 for
 * HEADER_LAYOUT_AUTO. */
size_t header_layout_widths(int32_t layout, int percents[HEADER_COLUMNS_MAX]);
