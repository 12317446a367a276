/* A profile's weights as people read them. */
#pragma once

#include "model/profile.h"

typedef struct {
    char text[32];
} WeightText;

/* 0 if the whole is. */
double weight_percent(uint64_t part, uint64_t whole);

/* A time, such as "1.25 s" or "310 ms", or else "1200 events". */
WeightText weight_text(uint64_t weight, WeightUnit unit);

/* The share of the target's CPU time, or of its events, that the samples cover; NAN if unknown. */
double weight_coverage_percent(const Profile *profile);

/* The heading of the memory-wait column, after a space; empty if the profile has no such column. */
const char *weight_wait_title(const Profile *profile);
