/* The timeline under a profile, on which a range is selected. */
#pragma once

#include "model/profile.h"
#include "ui/ui.h"

enum { RANGE_BAR_HEIGHT = 2, RANGE_BAR_PANE = 100 /* Of its clicks. */ };

/* Zero-initialise it. */
typedef struct {
    ProfileFocus focus; /* As asked for. The profile catches up a moment later. */
    bool is_past;       /* Times are shown by the calendar, and not from the first sample. */
    int cells;          /* As last drawn. */
    bool clicked;       /* The range comes from one click, so the next one extends it. */
} RangeBar;

void range_bar_draw(Ui *ui, RangeBar *bar, const ProfileTimeline *timeline, Rect area);
/* Changes the focus. Returns false for an input that is not one of its own. */
bool range_bar_input(RangeBar *bar, const ProfileTimeline *timeline, Input input);

typedef struct {
    char text[96];
} PeriodText;

/* As in "03:00:05 to 03:00:10 (5.00 s)". */
PeriodText range_bar_describe(const RangeBar *bar, const ProfileTimeline *timeline, Period period);
