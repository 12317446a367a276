#include "table/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static const int64_t minute = 60, hour = 3600, day = 86400;

/* Whole numbers up to here are exact in a double. */
static const double whole_max = 9e15;

__attribute__((format(printf, 1, 2))) static Formatted print(const char *format, ...) {
    Formatted out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

static int64_t whole(double number) {
    return fabs(number) < whole_max ? (int64_t)number : (int64_t)whole_max;
}

static bool is_whole(double number) {
    return (double)whole(number) == number;
}

static Formatted integer(double number) {
    return is_whole(number) ? print("%" PRId64, whole(number)) : print("%.*g", 17, number);
}

/* Three digits and a prefix. */
static Formatted scaled(double number, double base, const char *prefix) {
    for (; fabs(number) >= 999.5 && prefix[1]; prefix++)
        number /= base;
    if (fabs(number) >= 999.5)
        return print("huge");
    const int decimals = fabs(number) >= 99.95 ? 0 : fabs(number) >= 9.995 ? 1 : 2;
    return print("%.*f%c", decimals, number, *prefix);
}

static Formatted small_count(double number) {
    if (number > 0 && number < 0.05)
        return print("<0.1");
    return number < 9.95 && !is_whole(number) ? print("%.1f", number)
                                              : integer((double)whole(number + 0.5));
}

static Formatted count(double number) {
    return number < 9999.5 ? small_count(number) : scaled(number / 1000, 1000, "KMGTPE");
}

static Formatted long_count(double number) {
    return number < whole_max ? small_count(number) : integer(number);
}

static Formatted bytes(double number) {
    if (number < 999.5)
        return number == 0 ? print("0") : print("%.0fB", number);
    return scaled(number / 1024, 1024, "KMGTPE");
}

static Formatted percent(double number) {
    return number == 0       ? print("0.0")
           : number < 9999.5 ? print("%.*f", number < 999.95, number)
                             : count(number);
}

static Formatted ratio(double number) {
    const double size = fabs(number);
    if (size >= 9999.5)
        return scaled(number / 1000, 1000, "KMGTPE");
    if (size > 0 && size < 0.005)
        return print("%.1g", number);
    return print("%.*f", size >= 999.95 ? 0 : size >= 99.995 ? 1 : 2, number + 0.0);
}

static Formatted long_ratio(double number) {
    const double size = fabs(number);
    return size < 9999.5 ? ratio(number) : print(size < whole_max ? "%.0f" : "%g", number);
}

static Formatted duration(double number) {
    const int64_t seconds = whole(number);
    if (seconds >= day)
        return print("%" PRId64 "d%02" PRId64 "h", seconds / day, seconds % day / hour);
    if (seconds >= hour)
        return print("%" PRId64 "h%02" PRId64 ":%02" PRId64, seconds / hour,
                     seconds % hour / minute, seconds % minute);
    return print("%" PRId64 ":%02" PRId64, seconds / minute, seconds % minute);
}

static Formatted cpu_time(double number) {
    /* In binary, 0.29 * 100 falls just short of 29. */
    const int64_t hundredths = whole(number * 100 + 1e-6);
    const int64_t seconds = hundredths / 100;
    const Formatted text = duration((double)seconds);
    return seconds < hour ? print("%.40s.%02" PRId64, text.text, hundredths % 100) : text;
}

static Formatted calendar(double number, const char *format, bool local) {
    Formatted out = {""};
    const time_t seconds = (time_t)whole(number);
    struct tm parts;
    if (local ? localtime_r(&seconds, &parts) : gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, format, &parts);
    return out;
}

static Formatted date(double number) {
    const int64_t age = (int64_t)time(NULL) - whole(number);
    return calendar(number, age < day ? "%H:%M" : age < 364 * day ? "%b%d" : "%Y", true);
}

Formatted format_value(Value value, Format format, FormatStyle style) {
    static Formatted (*const formatters[FORMAT_KIND_COUNT])(double) = {
        [FORMAT_TEXT] = integer,      [FORMAT_INTEGER] = integer,   [FORMAT_COUNT] = count,
        [FORMAT_BYTES] = bytes,       [FORMAT_PERCENT] = percent,   [FORMAT_RATIO] = ratio,
        [FORMAT_CPU_TIME] = cpu_time, [FORMAT_DURATION] = duration, [FORMAT_DATE] = date,
    };
    static Formatted (*const long_formatters[FORMAT_KIND_COUNT])(double) = {
        [FORMAT_COUNT] = long_count,
        [FORMAT_RATIO] = long_ratio,
    };
    if (value_missing(value))
        return value.notes & NOTE_BLANK ? (Formatted){""} : (Formatted){"-1"};
    const bool in_full = style == STYLE_LONG && long_formatters[format];
    const Formatted text =
        in_full ? long_formatters[format](value.number) : formatters[format](value.number);
    return value.notes ? print("~%.46s", text.text) : text;
}

const char *format_cell(Cell cell, Format format, FormatStyle style, Formatted *room) {
    if (cell.text)
        return cell.text;
    *room = format_value(cell.value, format, style);
    return room->text;
}

const char *format_text_mark(Cell cell) {
    return cell.text && cell.value.notes ? "~" : "";
}

Formatted format_plain(Value value, Format format) {
    if (value_missing(value))
        return format_value(value, format, STYLE_LONG);
    if (format == FORMAT_DATE)
        return format_timestamp(value.number);
    if (is_whole(value.number) || fabs(value.number) >= whole_max)
        return integer(value.number);
    return fabs(value.number) >= 1e6 ? print("%.3f", value.number) : print("%.9g", value.number);
}

Formatted format_timestamp(double seconds) {
    const int64_t milliseconds = whole(seconds * 1000 + 0.5);
    const int64_t rounded = milliseconds / 1000;
    return print("%.40s.%03" PRId64 "Z", calendar((double)rounded, "%Y-%m-%dT%H:%M:%S", false).text,
                 milliseconds % 1000);
}

Formatted format_time_of_day(double seconds) {
    return calendar(seconds, "%H:%M:%S", true);
}

Formatted format_date_and_time(double seconds) {
    return calendar(seconds, "%Y-%m-%d %H:%M:%S", true);
}

Formatted format_span(double seconds) {
    const int64_t all = seconds > 0 ? whole(seconds + 0.5) : 0;
    if (all >= 3600)
        return print("%" PRId64 "h%02" PRId64 "m", all / 3600, all / 60 % 60);
    if (all >= 600)
        return print("%" PRId64 "m", all / 60);
    return all >= 60 ? print("%" PRId64 "m%02" PRId64 "s", all / 60, all % 60)
                     : print("%" PRId64 "s", all);
}

void format_notes(Buffer *out, Notes notes, const char *separator) {
    for (notes &= ~(Notes)NOTE_BLANK; notes; notes &= notes - 1) {
        buffer_add(out, notes_first(notes)->name);
        buffer_add(out, notes & (notes - 1) ? separator : "");
    }
}

void format_tree_guides(Buffer *out, const Row *row, bool unicode) {
    static const char *const pieces[][2] = {{"   ", "   "}, {"|  ", "│  "}, {"`", "└"}, {"|", "├"}};
    const bool closed = row->has_children && row->task && row->members;
    const uint32_t depth = row->depth < TREE_DEPTH_MAX ? row->depth : TREE_DEPTH_MAX;
    for (uint32_t level = 0; level < depth; level++)
        buffer_add(out, pieces[(level + 1 == depth ? 2 : 0) + (row->guides >> level & 1)][unicode]);
    if (row->depth > depth)
        buffer_add(out, "...");
    if (closed)
        buffer_add(out, "+ ");
    else if (depth > 0)
        buffer_add(out, unicode ? "─ " : "- ");
}
