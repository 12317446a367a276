/* With the usual figures, the report fits 80 columns and 24 lines. */
#include "report/compare/writers.h"

#include "base/alloc.h"
#include "base/text.h"
#include "table/compare/amounts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 12, PICTURE_CELLS = 8, FUNCTIONS_SHOWN = 4 };

typedef struct {
    Buffer *out;
    bool paired, unicode;
    int label_width;
} TextTable;

typedef enum { CHANGE_IN_PERCENT, CHANGE_IN_UNITS } ChangeStyle;

/* A label that is too wide gets a line of its own. */
static void add_label(const TextTable *table, const char *indent, const char *label) {
    buffer_add(table->out, indent);
    int width = (int)strlen(indent) + text_show(table->out, label, table->unicode);
    if (width > table->label_width) {
        buffer_add(table->out, "\n");
        width = 0;
    }
    buffer_repeat(table->out, ' ', (size_t)(table->label_width - width));
}

static void add_mean(const TextTable *table, const Change *change, Side side, Format format) {
    Formatted text;
    snprintf(text.text, sizeof text.text, "%s%.46s", change->notes ? "~" : "",
             amount_text(change->means[side], format).text);
    buffer_format(table->out, " %8s", change->notes & NOTES_MISSING ? "-1" : text.text);
}

static Formatted signed_amount(double amount, Format format) {
    Formatted text;
    snprintf(text.text, sizeof text.text, "%s%.46s", amount > 0 ? "+" : "",
             amount_text(amount, format).text);
    return text;
}

/* Writes a unit only once if both ends have the same. */
static void add_range(Buffer *out, Formatted low, Formatted high) {
    char *unit = strchr(low.text, ' ');
    if (unit && text_ends_with(high.text, unit))
        *unit = '\0';
    buffer_format(out, "%s to %s", low.text, high.text);
}

static void add_numbers(const TextTable *table, const Change *change, Format format,
                        ChangeStyle style) {
    Buffer estimate = {0};
    Buffer range = {0};
    const MeanInterval percent = change->percent;
    const MeanInterval difference = change->difference;
    if (!table->paired) {
        add_range(&range, amount_text(difference.low, format),
                  amount_text(difference.high, format));
    } else if (style == CHANGE_IN_PERCENT && isfinite(percent.estimate)) {
        const int decimals = percent_decimals(percent);
        buffer_format(&estimate, "%+.*f%%", decimals, percent.estimate);
        buffer_format(&range, "%+.*f to %+.*f%%", decimals, percent.low, decimals, percent.high);
    } else {
        buffer_add(&estimate, signed_amount(difference.estimate, format).text);
        add_range(&range, signed_amount(difference.low, format),
                  signed_amount(difference.high, format));
    }
    if (table->paired)
        buffer_format(table->out, " %9s%c", estimate.data, change->significant ? '*' : ' ');
    buffer_format(table->out, " %s%-19s", table->paired ? "" : " ",
                  change->runs < 2 ? "" : range.data);
    buffer_free(&estimate);
    buffer_free(&range);
}

static void add_row(const TextTable *table, const char *indent, const Change *change, Format format,
                    ChangeStyle style) {
    add_label(table, indent, change->label);
    for (Side side = table->paired ? SIDE_BASELINE : SIDE_COMMAND; side < SIDE_COUNT; side++)
        add_mean(table, change, side, format);
    if (!(change->notes & NOTES_MISSING))
        add_numbers(table, change, format, style);
}

static void end_line(Buffer *out) {
    buffer_trim_spaces(out);
    buffer_add(out, "\n");
}

static void add_histogram(const TextTable *table, const double *values, size_t count,
                          MeanInterval axis) {
    static const char *const levels[][2] = {{" ", " "}, {".", "▁"}, {".", "▂"},
                                            {":", "▃"}, {":", "▄"}, {"+", "▅"},
                                            {"+", "▆"}, {"#", "▇"}, {"#", "█"}};
    const size_t cells = table->paired ? PICTURE_CELLS : 2 * PICTURE_CELLS;
    size_t bins[2 * PICTURE_CELLS] = {0};
    size_t fullest = 1;
    for (size_t i = 0; i < count; i++) {
        const double place =
            axis.high > axis.low ? (values[i] - axis.low) / (axis.high - axis.low) : 0.5;
        const size_t bin = (size_t)fmin(fmax(place * (double)cells, 0), (double)cells - 1);
        fullest = ++bins[bin] > fullest ? bins[bin] : fullest;
    }
    for (size_t i = 0; i < cells; i++)
        buffer_add(
            table->out,
            levels[(bins[i] * (LENGTH(levels) - 1) + fullest - 1) / fullest][table->unicode]);
}

/* Both sides share one axis. It leaves out the extremes, which go into the outermost cells. */
static void add_picture(const TextTable *table, const Figure *figure) {
    static const double extreme_share = 0.05;
    const char *edge = table->unicode ? "│" : "|";
    const Side first = table->paired ? SIDE_BASELINE : SIDE_COMMAND;
    MeanInterval axis = {0, INFINITY, -INFINITY};
    for (Side side = first; side < SIDE_COUNT; side++) {
        double *sorted = alloc_copy(figure->values[side], figure->count, sizeof *sorted);
        sort_doubles(sorted, figure->count);
        axis.low = fmin(axis.low, quantile_of_sorted(sorted, figure->count, extreme_share));
        axis.high = fmax(axis.high, quantile_of_sorted(sorted, figure->count, 1 - extreme_share));
        free(sorted);
    }
    for (Side side = first; side < SIDE_COUNT; side++) {
        buffer_add(table->out, edge);
        add_histogram(table, figure->values[side], figure->count, axis);
    }
    buffer_add(table->out, edge);
}

static void add_figures(const TextTable *table, const Comparison *comparison) {
    char runs[32];
    snprintf(runs, sizeof runs, "%zu %s%s", comparison->rounds, table->paired ? "pair" : "run",
             comparison->rounds == 1 ? "" : "s");
    add_label(table, "", runs);
    if (table->paired)
        buffer_format(table->out, " %8s %8s %9s  %-19s baseline command\n", "baseline", "command",
                      "change", "95% interval");
    else
        buffer_format(table->out, " %8s  %-19s distribution\n", "mean", "95% interval");
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const Figure *figure = &comparison->figures[i];
        add_row(table, "", &figure->change, figure->column->format, CHANGE_IN_PERCENT);
        if (figure->change.notes & NOTES_MISSING)
            buffer_format(table->out, "  %s",
                          figure->why_missing ? figure->why_missing
                                              : notes_first(figure->change.notes)->meaning);
        else
            add_picture(table, figure);
        end_line(table->out);
    }
}

static void add_split(const TextTable *table, const Comparison *comparison) {
    buffer_add(table->out, "Where the time went:\n");
    for (TimePartId id = 0; id < SPLIT_COUNT; id++) {
        if (!comparison->parts[id].shown)
            continue;
        add_row(table, " ", &comparison->parts[id].change, FORMAT_DURATION, CHANGE_IN_UNITS);
        end_line(table->out);
    }
}

/* Names can be long, so they come last. */
static void add_functions(const TextTable *table, const FunctionChanges *functions, size_t top) {
    size_t changed = 0;
    while (changed < functions->count && functions->changes[changed].significant)
        changed++;
    buffer_add(table->out,
               changed ? "Functions that changed, by " : "No function surely changed, by ");
    text_show(table->out, functions->event, table->unicode);
    buffer_format(table->out, " in %zu sampled pairs", functions->rounds);
    if (changed > top)
        buffer_format(table->out, " (%zu of %zu)", top, changed);
    buffer_add(table->out, changed ? ":\n" : ".\n");
    for (size_t i = 0; i < changed && i < top; i++) {
        Change unnamed = functions->changes[i];
        unnamed.label = "";
        add_row(table, "", &unnamed, functions->timed ? FORMAT_DURATION : FORMAT_COUNT,
                CHANGE_IN_UNITS);
        buffer_add(table->out, " ");
        text_show(table->out, functions->changes[i].label, table->unicode);
        end_line(table->out);
    }
}

static void add_line(const TextTable *table, const char *start, const char *text) {
    buffer_add(table->out, start);
    text_show(table->out, text, table->unicode);
    buffer_add(table->out, "\n");
}

void comparison_text(const ComparisonReport *report, Buffer *out) {
    const Comparison *comparison = report->comparison;
    TextTable table = {out, comparison->commands[SIDE_BASELINE] != NULL, report->unicode,
                       LABEL_WIDTH};
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const int width = text_width(comparison->figures[i].change.label, report->unicode);
        table.label_width =
            width > table.label_width && width <= 2 * LABEL_WIDTH ? width : table.label_width;
    }
    if (table.paired)
        add_line(&table, "baseline: ", comparison->commands[SIDE_BASELINE]);
    add_line(&table, "command:  ", comparison->commands[SIDE_COMMAND]);
    buffer_add(out, "\n");
    add_figures(&table, comparison);
    add_split(&table, comparison);
    if (comparison->functions.event)
        add_functions(&table, &comparison->functions, report->top ? report->top : FUNCTIONS_SHOWN);
    buffer_add(out, "\n");
    for (size_t i = 0; i < comparison->warnings.count; i++)
        add_line(&table, "Note: ", comparison->warnings.items[i]);
    add_line(&table, "", buffer_text(&comparison->sentence));
}
