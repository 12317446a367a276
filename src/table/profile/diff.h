/* The difference between two profiles. Frames are matched by name, since the two may come from
 * different builds. They are compared by weight for each run or each second, and not by share, so
 * that code which did not change does not seem to. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"
#include "table/compare/change.h"

typedef struct {
    double own[SIDE_COUNT], total[SIDE_COUNT];
} DiffWeights;

/* Zero-initialise it, and set the first two members. */
typedef struct {
    const char *span_name; /* What the weights are divided by: "run" or "second". */
    bool merges_threads;   /* Leave out the threads' names, which differ if the programs' do. */
    StackTable table;
    DiffWeights *weights; /* By stack. Only `own` is summed here. */
    size_t capacity;
    double spans[SIDE_COUNT];
    const char *event;
    WeightUnit unit;
} ProfileDiff;

typedef struct {
    /* It has only nodes and their weight, for flame_lay_out(). A node's own weight is in proportion
     * to that of the side where it is larger, so code that has vanished keeps its place. */
    Profile layout;
    DiffWeights *weights; /* By node, for each span. */
} DiffTree;

/* Adds a profile that covers `span` runs or seconds. Each side takes one profile or several, all of
 * the same event. It keeps no pointer into the profile. */
void profile_diff_add(ProfileDiff *diff, Side side, const Profile *profile, double span);
/* Takes away what has been added to one side. */
void profile_diff_clear(ProfileDiff *diff, Side side);
void profile_diff_free(ProfileDiff *diff);

/* Its names are the diff's. */
DiffTree profile_diff_tree(const ProfileDiff *diff);
void diff_tree_free(DiffTree *tree);

/* As in "310 ms to 620 ms, +100.0%". */
void diff_describe_change(const double weights[SIDE_COUNT], WeightUnit unit, Buffer *out);
