/* Points in time as users type them. */
#pragma once

#include "base/error.h"

/* Seconds since 1970. */
typedef struct {
    double first, last;
} Period;

/* How to choose among the moments that a text can mean. A time of day occurs on every day in and
 * around `period`, and any local time occurs twice in the hour that is repeated when clocks are put
 * back. The moment with the least distance is chosen, and of several the latest. */
typedef struct {
    Period period;
    double (*distance)(double time, const void *context); /* Never negative. */
    const void *context;
} CalendarSearch;

/* Accepts 03:00, 03:00:15, 2026-12-25, 2026-12-25 03:00, RFC 3339 and 10m ago. They are local time
 * unless a zone is given. */
bool calendar_choose(const char *text, double now, CalendarSearch search, double *time,
                     Error *error);

/* The same, choosing the last occurrence within `period`, or else the one nearest to that. */
bool calendar_parse(const char *text, double now, Period period, double *time, Error *error);
