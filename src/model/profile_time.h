/* The time of a profile. A live one's is on the steady clock, and a recording's in seconds since
 * 1970. A period whose ends are equal stands for none. */
#pragma once

#include "base/calendar.h"
#include "model/wait_profile.h"

enum { PROFILE_BINS = 512 };

typedef struct {
    Period window; /* What the timeline covers. With none, from the first sample to the last. */
    Period range;  /* What the functions and stacks cover. With none, every sample. */
    ThreadChoice threads; /* Only off the CPU. */
} ProfileFocus;

typedef struct {
    ProfileFocus focus;
    double origin;            /* The time of the first sample. */
    float bins[PROFILE_BINS]; /* The weight in equal parts of the window. */
} ProfileTimeline;

static inline double period_length(Period period) {
    return period.last - period.first;
}
