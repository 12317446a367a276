#include "base/calendar.h"

#include "base/alloc.h"
#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { DAY = 86400 };

typedef struct {
    struct tm fields;
    double fraction;
    bool dated, zoned;
    long zone; /* Seconds east of UTC. */
} TypedTime;

/* Moves `*text` past what matches, and changes nothing if it does not. */
static bool take(const char **text, const char *format, struct tm *fields) {
    struct tm taken = *fields;
    const char *rest = strptime(*text, format, &taken);
    if (!rest)
        return false;
    *fields = taken;
    *text = rest;
    return true;
}

static bool read_time(const char *text, TypedTime *typed) {
    typed->dated = strspn(text, "0123456789") == 4 && take(&text, "%Y-%m-%d", &typed->fields);
    if (typed->dated && !*text)
        return true;
    text += typed->dated && (*text == ' ' || toupper((unsigned char)*text) == 'T');
    if (!take(&text, "%H:%M", &typed->fields))
        return false;
    if (take(&text, ":%S", &typed->fields) && text[0] == '.' && isdigit((unsigned char)text[1])) {
        double unit = 1;
        for (text++; isdigit((unsigned char)*text); text++)
            typed->fraction += (*text - '0') * (unit /= 10);
    }
    text += strspn(text, " ");
    struct tm zone = {0};
    typed->zoned = *text != '\0';
    if (!typed->zoned || strcasecmp(text, "Z") == 0 || strcasecmp(text, "UTC") == 0)
        return true;
    const bool valid = take(&text, "%z", &zone) && !*text;
    typed->zone = zone.tm_gmtoff;
    return valid;
}

static bool date_exists(const TypedTime *typed) {
    struct tm fields = typed->fields;
    fields.tm_sec = 0;
    timegm(&fields);
    return fields.tm_mday == typed->fields.tm_mday;
}

static long local_zone_at(time_t time) {
    struct tm fields = {0};
    localtime_r(&time, &fields);
    return fields.tm_gmtoff;
}

/* `wall` is what a clock shows, counted in seconds as if it were UTC. Gives the first and the
 * last moment at which it shows that. They differ only when clocks have been put back. */
static Period moments_of(const TypedTime *typed, time_t wall) {
    const long before = typed->zoned ? typed->zone : local_zone_at(wall - DAY);
    const long after = typed->zoned ? typed->zone : local_zone_at(wall + DAY);
    const double by_old_zone = (double)(wall - before) + typed->fraction;
    const double by_new_zone = (double)(wall - after) + typed->fraction;
    if (before == after || local_zone_at(wall - after) != after)
        return (Period){by_old_zone, by_old_zone};
    const bool repeated = local_zone_at(wall - before) == before;
    return (Period){repeated ? by_old_zone : by_new_zone, by_new_zone};
}

static double choose_occurrence(TypedTime *typed, CalendarSearch search) {
    /* The margin covers every zone, and the occurrences just outside the period. */
    enum { MARGIN_DAYS = 2, DAYS_MAX = 40000 };
    double days = 1;
    if (!typed->dated) {
        const time_t last = (time_t)search.period.last + (time_t)MARGIN_DAYS * DAY;
        struct tm day = {0};
        gmtime_r(&last, &day);
        typed->fields.tm_year = day.tm_year;
        typed->fields.tm_mon = day.tm_mon;
        typed->fields.tm_mday = day.tm_mday;
        days =
            fmin((search.period.last - search.period.first) / DAY + 2 * MARGIN_DAYS + 1, DAYS_MAX);
    }
    tzset();
    const time_t last_wall = timegm(&typed->fields);
    double best = moments_of(typed, last_wall).last;
    double least = INFINITY;
    for (time_t back = 0; (double)back < days && least > 0; back++) {
        const Period moments = moments_of(typed, last_wall - back * DAY);
        const double latest_first[] = {moments.last, moments.first};
        for (size_t i = 0; i < LENGTH(latest_first); i++) {
            const double distance = search.distance(latest_first[i], search.context);
            if (distance < least) {
                least = distance;
                best = latest_first[i];
            }
        }
    }
    return best;
}

bool calendar_choose(const char *text, double now, CalendarSearch search, double *time,
                     Error *error) {
    double seconds;
    const char *rest = number_read_duration(text, &seconds);
    if (rest && strcasecmp(rest + strspn(rest, " "), "ago") == 0) {
        *time = now - seconds;
        return true;
    }
    TypedTime typed = {0};
    if (!read_time(text, &typed) || (typed.dated && !date_exists(&typed)))
        return error_set(error,
                         "'%.80s' is not a time: write 03:00, 2026-12-25 03:00, "
                         "2026-12-25T03:00:00Z or 10m ago",
                         text);
    *time = choose_occurrence(&typed, search);
    return true;
}

static double distance_from_period(double time, const void *context) {
    const Period *period = context;
    return fmax(0, fmax(period->first - time, time - period->last));
}

bool calendar_parse(const char *text, double now, Period period, double *time, Error *error) {
    const CalendarSearch search = {period, distance_from_period, &period};
    return calendar_choose(text, now, search, time, error);
}
