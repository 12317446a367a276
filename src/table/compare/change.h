/* How one quantity differs between the runs of a baseline and those of a command. */
#pragma once

#include "base/statistics.h"
#include "model/value.h"

typedef enum { SIDE_BASELINE, SIDE_COMMAND, SIDE_COUNT } Side;

/* Values that were measured in pairs. Zero-initialise it. */
typedef struct {
    double sums[SIDE_COUNT];
    Moments differences;
} PairedValues;

/* With no baseline, its values are 0, so that `difference` bounds the command's mean. */
typedef struct {
    const char *name;  /* For scripts. */
    const char *label; /* For people. */
    size_t runs;       /* Of each side. */
    double means[SIDE_COUNT];
    MeanInterval difference;
    MeanInterval percent; /* Of the baseline. It is not finite if that is 0. */
    double p_value;
    bool significant;
    Notes notes;
} Change;

void paired_add(PairedValues *paired, double baseline, double command);

/* These leave `name`, `label` and `notes` alone, and decide `significant` as for a single test. */
void change_by_differences(Change *change, const PairedValues *paired);
/* From the logarithms of the pairs' ratios, so the means are geometric. If some value is not
 * positive, from the differences. */
void change_by_ratios(Change *change, double *const values[SIDE_COUNT], size_t count);

/* Decides `significant` again for tests that are looked at together. */
void changes_correct(Change *const *changes, size_t count);
