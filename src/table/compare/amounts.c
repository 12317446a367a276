#include "table/compare/amounts.h"

#include <math.h>
#include <stdio.h>

static Formatted seconds_text(double seconds) {
    const bool in_seconds = seconds >= 0.9995;
    const double number = in_seconds ? seconds : 1000 * seconds;
    const int decimals = number >= 99.95 || number == 0 ? 0
                         : number >= 9.995              ? 1
                         : number >= 0.9995             ? 2
                                                        : 3;
    Formatted out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, number, in_seconds ? "s" : "ms");
    return out;
}

Formatted amount_text(double amount, Format format) {
    const bool is_time = format == FORMAT_DURATION || format == FORMAT_CPU_TIME;
    const Formatted size =
        is_time ? seconds_text(fabs(amount))
                : format_value((Value){fabs(amount), 0},
                               format == FORMAT_INTEGER ? FORMAT_COUNT : format, STYLE_SHORT);
    Formatted out;
    snprintf(out.text, sizeof out.text, "%s%.46s", amount < 0 ? "-" : "", size.text);
    return out;
}

int percent_decimals(MeanInterval percent) {
    enum { DECIMALS_MAX = 4 };
    const double width = percent.high - percent.low;
    const double size = fmax(fabs(percent.low), fabs(percent.high));
    /* Three digits are enough for a large change, however narrow its interval is. */
    const double step = fmax(width / 5, size / 100);
    if (!(step > 0) || isinf(step))
        return 1;
    return (int)fmin(fmax(ceil(-log10(step)), 0), DECIMALS_MAX);
}
