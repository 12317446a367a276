/* The rounds of a comparison. A round is one run of the command, and one of the baseline. */
#pragma once

#include "app/jobs/compare/figures.h"
#include "table/profile/diff.h"

typedef struct {
    App *app;
    Comparison comparison;
    Rotation rotation;
    SamplingRequest request;
    ProfileDiff diff;
    int refresh_ms; /* Not 0 once the wait for memory is being estimated. */
    unsigned short random[3];
} CompareJob;

/* Runs the warm-up and the timed rounds. Then come the sampled rounds and those that estimate the
 * wait for memory, if they are needed. */
Status rounds_run(CompareJob *job);
/* Fails, and says why, if the figure that the verdict is about cannot be measured. */
Status rounds_check_main_figure(CompareJob *job);
