/* The state of the profile view, which its drawing, its keys and its sampling share. */
#pragma once

#include "ui/profile/comparison.h"
#include "ui/profile/target.h"

typedef struct {
    bool off_cpu, machine, interpreter;
} SamplingMode;

typedef struct {
    View view;
    ProfileTarget target;
    Event event;
    SamplingMode mode;
    ProfileBrowser browser;
    RangeBar range;
    ProfileComparison comparison;
    double started_at, taken_at;
    bool paused;           /* The picture stands still, and the sampling goes on. */
    ProfileSaving *saving; /* Or NULL. The profile stands still meanwhile. */
    char *saving_path;
    Profile saved; /* The shown one as it is being saved, under `saved_title`. */
    Buffer saved_title;
    BarItem bar[10];
} ProfileView;

static inline const ProfileTarget *profile_view_target(const ProfileView *view, SamplingMode mode) {
    return mode.machine ? &target_machine : &view->target;
}
