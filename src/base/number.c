#include "base/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char digits[] = "0123456789";

bool number_parse(const char *text, int64_t least, int64_t most, int64_t *number, Error *error) {
    const char *magnitude = text + (*text == '-');
    errno = 0;
    const int64_t parsed = strtoll(text, NULL, 10);
    if (!*magnitude || magnitude[strspn(magnitude, digits)] || errno || parsed < least ||
        parsed > most)
        return error_set(error, "'%.80s' is not a whole number from %" PRId64 " to %" PRId64, text,
                         least, most);
    *number = parsed;
    return true;
}

bool number_parse_delay(const char *text, int32_t *milliseconds, Error *error) {
    const size_t whole = strspn(text, digits);
    const bool has_point = text[whole] == '.';
    const size_t fraction = has_point ? strspn(text + whole + 1, digits) : 0;
    const char *unit = text + whole + has_point + fraction;
    unit += strspn(unit, " ");
    const double scale = !*unit                        ? 100
                         : strcasecmp(unit, "s") == 0  ? 1000
                         : strcasecmp(unit, "ms") == 0 ? 1
                                                       : 0;
    if (whole + fraction == 0 || scale == 0)
        return error_set(
            error, "'%.80s' is not a delay: give tenths of a second, or a unit as in 250ms or 0.5s",
            text);
    if (has_point && !*unit)
        return error_set(
            error,
            "'%.80s' needs a unit, since a bare number counts tenths of a second: write %.80ss",
            text, text);
    const double value = strtod(text, NULL) * scale;
    if (value < DELAY_MIN_MS || value > DELAY_MAX_MS)
        return error_set(error, "'%.80s' is out of range: a delay is from 10ms to 86400s", text);
    *milliseconds = (int32_t)(value + 0.5);
    return true;
}
