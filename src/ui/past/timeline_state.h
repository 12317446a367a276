/* What the screen remembers of its timeline. */
#pragma once

#include "engine/timeline.h"

/* The points from `first` up to `end`. */
typedef struct {
    size_t first, end;
} PointRange;

/* Zero-initialise it. */
typedef struct {
    Timeline data;
    bool busy;       /* More of the data is to be read, between keys. */
    double drawn_at; /* When the screen last drew it, on the steady clock. */

    size_t zoomed_points; /* How many points are drawn; 0 for all. */
    PointRange window;    /* Those that are. */

    /* A { or } that waits for the data: -1 or 1, or else 0. Moving elsewhere cancels it. */
    int search_direction;
} TimelineState;
