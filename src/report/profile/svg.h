/* The page of a flame graph, which a profile and the difference between two profiles share. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

typedef struct {
    uint8_t red, green, blue;
} Rgb;

typedef struct {
    const char *label;
    Rgb colour;
} LegendItem;

enum { LEGEND_ITEMS = 3 };

typedef struct {
    const Profile *layout;
    const char *headline;
    const char *notices[2]; /* Each may be NULL. */
    LegendItem legend[LEGEND_ITEMS];
    /* Returns a frame's colour, and appends what its tooltip says after its name. */
    Rgb (*describe)(const void *context, uint32_t node, Buffer *tooltip);
    const void *context;
} FlamePage;

void flame_page_write(const FlamePage *page, Buffer *out);

/* The colour that is `percent` of the way between two others. */
Rgb rgb_between(Rgb from, Rgb to, int percent);
