#include "ui/past/peaks.h"

/* High points that are closer than this share of the range belong to one peak. */
static const double peak_spacing = 0.01;

Value line_value(const Timeline *timeline, SummaryFigure line, size_t point) {
    return line == LINE_OF_COLUMN ? timeline_column_value(timeline, point)
                                  : frame_summary_value(&timeline->points.items[point], line);
}

size_t line_highest(const Timeline *timeline, SummaryFigure line, PointRange range) {
    size_t highest = range.first;
    double most = -INFINITY;
    for (size_t point = range.first; point < range.end; point++) {
        const Value value = line_value(timeline, line, point);
        if (!value_missing(value) && value.number > most) {
            most = value.number;
            highest = point;
        }
    }
    return highest;
}

/* A third of the way from the mean to the highest, so that one peak does not hide all others. */
static double peak_threshold(const Timeline *timeline, SummaryFigure line, PointRange range) {
    double sum = 0;
    size_t count = 0;
    for (size_t point = range.first; point < range.end; point++) {
        const Value value = line_value(timeline, line, point);
        sum += value_missing(value) ? 0 : value.number;
        count += !value_missing(value);
    }
    const double mean = count > 0 ? sum / (double)count : 0;
    return mean +
           (line_value(timeline, line, line_highest(timeline, line, range)).number - mean) / 3;
}

size_t peaks_find_next(const Timeline *timeline, PointRange range, int direction) {
    if (range.first == range.end)
        return range.end;
    const bool has_values = !value_missing(
        timeline_column_value(timeline, line_highest(timeline, LINE_OF_COLUMN, range)));
    const SummaryFigure line = has_values ? LINE_OF_COLUMN : SUMMARY_CPU;
    const double threshold = peak_threshold(timeline, line, range);
    const size_t spacing = (size_t)(peak_spacing * (double)(range.end - range.first));
    size_t found = range.end;
    for (size_t first = range.first; first < range.end; first++) {
        if (line_value(timeline, line, first).number <= threshold)
            continue;
        size_t last = first;
        for (size_t point = first + 1; point < range.end && point <= last + 1 + spacing; point++)
            last = line_value(timeline, line, point).number > threshold ? point : last;
        const size_t peak = line_highest(timeline, line, (PointRange){first, last + 1});
        if (direction > 0 && peak > timeline->cursor)
            return peak;
        if (direction < 0 && peak < timeline->cursor)
            found = peak;
        first = last;
    }
    return found;
}
