/* A profile with the user's place in it, which the panes share. */
#pragma once

#include "table/profile/annotation.h"
#include "table/profile/calls.h"
#include "table/profile/diff.h"
#include "ui/ui.h"

typedef enum { TAB_FUNCTIONS, TAB_CALLS, TAB_FLAMES, TAB_DATA, PROFILE_TAB_COUNT } ProfileTab;
typedef enum { PART_CALLERS, PART_CALLEES, PART_LINES, PART_COUNT } CallPart;
typedef enum { SEEK_HERE, SEEK_NEXT, SEEK_PREVIOUS } Seek;

typedef enum {
    SCROLL_UNTOUCHED,
    SCROLL_TO_TOP,    /* The selected frame goes near the top, and is then followed. */
    SCROLL_FOLLOWING, /* It stays in view, with some of what it calls. */
    SCROLL_FREE,      /* The mouse has taken over. */
} FlameScrolling;

enum { TRAIL_MAX = 64 };

/* The code that is shown. There is none while the annotation has no function. */
typedef struct {
    Annotation annotation;
    AnnotationPart part;
    List list;
    bool moved; /* Until the user moves, the hottest line is selected. */
} CodePlace;

/* Zero-initialise it. What points into the profile, or numbers its nodes, lasts as long as that. */
typedef struct {
    const Profile *profile;
    ProfileTab tab;
    const HotFunction *chosen; /* NULL until the user has chosen. Then the first is selected. */
    Buffer search;
    uint64_t matched; /* The weight of the stacks that the search finds. */

    bool by_total;
    bool by_wait; /* The functions are weighed by their waits for memory. */
    const HotFunction **order;
    List functions;

    const HotFunction *related; /* The one that `calls` are around; or NULL. */
    CallEdges calls;            /* Those to it come first. */
    size_t part_counts[PART_COUNT];
    List parts[PART_COUNT];
    List links;                /* One cursor through all the parts. */
    uint32_t trail[TRAIL_MAX]; /* The IDs of the functions to go back to. */
    size_t trail_length;

    uint32_t frame, zoom; /* Nodes. */
    int columns;          /* As last drawn. */
    List depths;
    FlameScrolling scrolling;
    const DiffWeights *changes; /* By node, if the profile is the layout of a DiffTree; or NULL. */

    uint32_t chosen_data; /* Its ID and 1, or a wait's ID; 0 until the user has chosen. */
    List data;
    CodePlace code;
    Buffer hint;
} ProfileBrowser;

/* Moves the user's place over to the engine's newest profile, which frees the present one. */
void browser_advance(ProfileBrowser *browser, Engine *engine);
void browser_free(ProfileBrowser *browser);

/* Call them after changing `by_total` or `by_wait`, and `search`. */
void browser_sort(ProfileBrowser *browser);
void browser_match(ProfileBrowser *browser);

/* NULL if the profile has none. */
const HotFunction *browser_function(const ProfileBrowser *browser);
/* Its place in `order`. */
size_t browser_position(const ProfileBrowser *browser);
/* Brings `calls` and `part_counts` up to date for the selected function. */
void browser_relate(ProfileBrowser *browser);
