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

/* The first layout goes by the size of the terminal. The others have htop's names. */
enum { HEADER_LAYOUT_AUTO, HEADER_LAYOUT_COUNT = 14 };

extern const char *const header_layout_names[HEADER_LAYOUT_COUNT];

/* Gives each column's percentage of the width, and returns their number: 0 for the first layout. */
size_t header_layout_widths(int32_t layout, int percents[HEADER_COLUMNS_MAX]);
