/* With SHIM_CALENDAR set to the seconds since 1970, the calendar clock stands still there. */
#include "shim.h"

#include <stdlib.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    const char *fixed = clock == CLOCK_REALTIME ? getenv("SHIM_CALENDAR") : NULL;
    if (fixed) {
        *now = (struct timespec){.tv_sec = (time_t)strtoll(fixed, NULL, 10)};
        return 0;
    }
    return NEXT(clock_gettime)(clock, now);
}
