#include "table/profile/weight.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

double weight_percent(uint64_t part, uint64_t whole) {
    return whole ? 100 * (double)part / (double)whole : 0;
}

WeightText weight_text(uint64_t weight, WeightUnit unit) {
    const double milliseconds = (double)weight / (unit == WEIGHT_NANOSECONDS ? 1e6 : 1e3);
    WeightText out;
    if (unit == WEIGHT_EVENTS)
        snprintf(out.text, sizeof out.text, "%" PRIu64 " events", weight);
    else if (milliseconds < 999.5)
        snprintf(out.text, sizeof out.text, "%.*f ms", weight && milliseconds < 10 ? 2 : 0,
                 milliseconds);
    else
        snprintf(out.text, sizeof out.text, "%.*f s", milliseconds < 1e5 ? 2 : 0,
                 milliseconds / 1e3);
    return out;
}

/* The last sample can stand for a little more than had been counted when the count was read. */
double weight_coverage_percent(const Profile *profile) {
    return profile->counted > 0 ? fmin(100, 100 * profile->sampled / profile->counted) : NAN;
}

const char *weight_wait_title(const Profile *profile) {
    return profile->data.source == ACCESSES_OF_TIME ? " ~MEMWAIT" : "";
}
