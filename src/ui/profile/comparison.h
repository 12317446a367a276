/* The differential flame graph: the shown profile against a baseline, by weight for each second. */
#pragma once

#include "table/profile/diff.h"
#include "ui/profile/browser.h"
#include "ui/profile/range_bar.h"

/* Zero-initialise it. */
typedef struct {
    bool on;
    ProfileDiff diff;
    DiffTree tree;
    ProfileBrowser flames; /* The user's place in the tree, for the pane of flames. */
    PeriodText when;       /* Of the baseline. */
    uint64_t samples;
} ProfileComparison;

/* The baseline covers `seconds`. Call comparison_show() before drawing. */
void comparison_begin(ProfileComparison *comparison, const Profile *baseline, double seconds,
                      PeriodText when);
void comparison_show(ProfileComparison *comparison, const Profile *profile, double seconds);
void comparison_end(ProfileComparison *comparison);

/* One line: the baseline's time and samples, and what the colours mean. */
void comparison_draw_heading(Pen pen, const ProfileComparison *comparison);
