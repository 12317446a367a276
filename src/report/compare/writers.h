/* A comparison in each batch format. Each appends to `out`. */
#pragma once

#include "table/compare/comparison.h"
#include "table/profile/diff.h"

typedef struct {
    const Comparison *comparison;
    const ProfileDiff *diff; /* Filled only for the flame graph. */
    size_t top;              /* The most functions to list; 0 for the format's default. */
    bool unicode;
} ComparisonReport;

void comparison_text(const ComparisonReport *report, Buffer *out);
void comparison_csv(const ComparisonReport *report, Buffer *out);
void comparison_json(const ComparisonReport *report, Buffer *out);
void comparison_svg(const ComparisonReport *report, Buffer *out);
