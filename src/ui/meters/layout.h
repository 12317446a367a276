/* Where each meter goes on a terminal of some size. */
#pragma once

#include "config/settings.h"
#include "ui/term/canvas.h"

typedef struct {
    Meter meter; /* METER_CPUS takes a line for each CPU. */
    Rect area;   /* From the top of the columns. */
} MeterPlace;

typedef struct {
    /* Many CPUs get the whole width, above the columns, and at most this many lines. */
    Meter wide;
    int wide_lines;
    MeterPlace places[HEADER_COLUMNS_MAX * METERS_MAX];
    size_t place_count;
    int height; /* Of the columns. */
    bool shown;
} HeaderLayout;

/* The layout leaves at least half of the lines to processes, and holds only the meters that fit. */
HeaderLayout layout_header(const Settings *settings, size_t cpu_count, int width, int height);

/* How many of the settings' columns a terminal of this size can show. */
size_t layout_column_count(const Settings *settings, int width, int height);
