/* The sentence names only changes that are significant, and that point the same way as the main
 * figure. */
#include "table/compare/findings.h"

#include "table/compare/amounts.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A reason must explain this share of the change. */
static const double reason_share = 1.0 / 3;

typedef enum { REASON_NONE, REASON_CPU, REASON_WAITING } ReasonKind;

/* How far a change goes in the direction of `sign`, which is 1 or -1; 0 unless it is significant.
 */
static double amount_along(const Change *change, double sign) {
    return change->significant ? fmax(sign * change->difference.estimate, 0) : 0;
}

static double percent_along(const Figure *figure, double sign) {
    return figure && figure->change.significant ? fmax(sign * figure->change.percent.estimate, 0)
                                                : 0;
}

static void add_percent(Buffer *out, const Change *change) {
    buffer_format(out, "%s%.*f%%", change->notes ? "~" : "", percent_decimals(change->percent),
                  fabs(change->percent.estimate));
}

static void add_time(Buffer *out, const Change *change, const char *what) {
    const double seconds = change->difference.estimate;
    buffer_format(out, ": %s%s %s %s", change->notes ? "~" : "",
                  amount_text(fabs(seconds), FORMAT_DURATION).text, seconds > 0 ? "more" : "less",
                  what);
}

/* Of the parts from `first` to `last`. */
static TimePartId largest_part(const Comparison *comparison, TimePartId first, TimePartId last,
                               double sign) {
    TimePartId largest = first;
    for (TimePartId id = first; id <= last; id++)
        if (amount_along(&comparison->parts[id].change, sign) >
            amount_along(&comparison->parts[largest].change, sign))
            largest = id;
    return largest;
}

static const char *const part_words[SPLIT_COUNT] = {
    [SPLIT_USER] = "user time",     [SPLIT_MEMORY_WAIT] = "waiting for memory",
    [SPLIT_KERNEL] = "kernel time", [SPLIT_CPU_WAIT] = "waiting for a CPU",
    [SPLIT_SLEEP] = "sleep",        [SPLIT_REST] = "waiting",
};

/* Says why the CPU time, or the cycles, changed by `percent`. */
static bool add_counter_reason(Buffer *out, const Comparison *comparison, double percent) {
    const double sign = copysign(1, percent);
    const Figure *instructions = comparison_find(comparison, "INSTRUCTIONS");
    const Figure *cost = comparison_find(comparison, CYCLES_PER_INSTRUCTION);
    const Figure *larger =
        percent_along(instructions, sign) >= percent_along(cost, sign) ? instructions : cost;
    if (!larger || percent_along(larger, sign) < reason_share * fabs(percent))
        return false;
    buffer_add(out, ": ");
    add_percent(out, &larger->change);
    buffer_format(out, " %s %s", sign > 0 ? "more" : "fewer",
                  larger == cost ? "cycles per instruction" : "instructions");
    return true;
}

static ReasonKind add_time_reason(Buffer *out, const Comparison *comparison) {
    const double change = comparison->figures[comparison->main].change.difference.estimate;
    const double sign = copysign(1, change);
    const Change *cpu = &comparison->figures[FIGURE_CPU_TIME].change;
    const TimePartId wait_id = largest_part(comparison, SPLIT_CPU_WAIT, SPLIT_REST, sign);
    const Change *wait = &comparison->parts[wait_id].change;
    const double waiting = comparison->main == FIGURE_ELAPSED ? amount_along(wait, sign) : 0;
    if (fmax(waiting, amount_along(cpu, sign)) < reason_share * fabs(change))
        return REASON_NONE;
    if (waiting > amount_along(cpu, sign)) {
        if (wait->means[SIDE_BASELINE] < 0 || wait->means[SIDE_COMMAND] < 0)
            buffer_format(out, ": %s of it ran in parallel", sign > 0 ? "less" : "more");
        else
            add_time(out, wait, part_words[wait_id]);
        return REASON_WAITING;
    }
    if (add_counter_reason(out, comparison, cpu->percent.estimate))
        return REASON_CPU;
    /* The difference of two lower bounds says nothing. */
    const Change *memory = &comparison->parts[SPLIT_MEMORY_WAIT].change;
    const bool by_memory =
        !(memory->notes & NOTE_PARTIAL) && amount_along(memory, sign) > amount_along(cpu, sign) / 2;
    const bool by_kernel = amount_along(&comparison->parts[SPLIT_KERNEL].change, sign) >
                           amount_along(&comparison->parts[SPLIT_USER].change, sign);
    const TimePartId mode = by_memory ? SPLIT_MEMORY_WAIT : by_kernel ? SPLIT_KERNEL : SPLIT_USER;
    if (amount_along(&comparison->parts[mode].change, sign) > amount_along(cpu, sign) / 2)
        add_time(out, &comparison->parts[mode].change, part_words[mode]);
    else if (comparison->main == FIGURE_ELAPSED)
        add_time(out, cpu, "CPU time");
    return REASON_CPU;
}

static void add_function(Buffer *out, const FunctionChanges *functions, double sign) {
    const Change *largest = NULL;
    double total = 0;
    for (size_t i = 0; i < functions->names.count; i++)
        total += sign * functions->weights[i].values.differences.mean;
    for (size_t i = 0; i < functions->count && !largest; i++)
        largest = amount_along(&functions->changes[i], sign) > 0 ? &functions->changes[i] : NULL;
    if (largest)
        buffer_format(out, ", %s in %s",
                      amount_along(largest, sign) > total / 2 ? "mostly" : "partly", largest->name);
}

/* Whether the samples are of the CPU's time, and not of some other event. */
static bool samples_cpu_time(const FunctionChanges *functions) {
    return !functions->off_cpu && (functions->timed || strcasecmp(functions->event, "cycles") == 0);
}

static void add_reasons(Buffer *out, const Comparison *comparison) {
    const Change *main = &comparison->figures[comparison->main].change;
    const FunctionChanges *functions = &comparison->functions;
    ReasonKind reason = REASON_NONE;
    if (comparison->main <= FIGURE_CPU_TIME)
        reason = add_time_reason(out, comparison);
    else if (strcmp(main->name, "CYCLES") == 0)
        add_counter_reason(out, comparison, main->percent.estimate);
    if (!functions->event)
        return;
    if (strcasecmp(functions->event, main->label) == 0 ||
        (reason == REASON_CPU && samples_cpu_time(functions)) ||
        (reason == REASON_WAITING && functions->off_cpu))
        add_function(out, functions, copysign(1, main->difference.estimate));
}

static void add_change(Buffer *out, const Comparison *comparison, const Figure *figure) {
    const Change *change = &figure->change;
    const bool rose = change->difference.estimate > 0;
    if (!isfinite(change->percent.estimate)) {
        buffer_format(out, "%s went from 0 to %s", change->label,
                      amount_text(change->means[SIDE_COMMAND], figure->column->format).text);
        return;
    }
    add_percent(out, change);
    if (comparison->main == FIGURE_ELAPSED)
        buffer_add(out, rose ? " slower" : " faster");
    else if (figure->column->kind == COLUMN_COUNT)
        buffer_format(out, " %s %s", rose ? "more" : "fewer", change->label);
    else
        buffer_format(out, " %s %s", rose ? "higher" : "lower", change->label);
    const int decimals = percent_decimals(change->percent);
    buffer_format(out, " (%.*f to %.*f)", decimals,
                  rose ? change->percent.low : -change->percent.high, decimals,
                  rose ? change->percent.high : -change->percent.low);
}

static void add_no_change(Buffer *out, const Comparison *comparison, const Figure *figure) {
    const Change *change = &figure->change;
    const double bound = fmax(-change->percent.low, change->percent.high);
    const int decimals = percent_decimals(change->percent);
    buffer_add(out, "No change ");
    if (comparison->main != FIGURE_ELAPSED)
        buffer_format(out, "in %s ", change->label);
    buffer_format(out, "larger than %s", change->notes ? "~" : "");
    /* A bound is rounded up. */
    if (isfinite(bound))
        buffer_format(out, "%.*f%%", decimals,
                      ceil(fabs(bound) * pow(10, decimals)) / pow(10, decimals));
    else
        buffer_add(out, amount_text(fmax(-change->difference.low, change->difference.high),
                                    figure->column->format)
                            .text);
}

static void add_mean(Buffer *out, const Figure *figure) {
    const Change *change = &figure->change;
    const Format format = figure->column->format;
    buffer_format(out, "Mean %s: %s%s (%s to %s)",
                  figure->column->format == FORMAT_DURATION ? "time" : change->label,
                  change->notes ? "~" : "", amount_text(change->difference.estimate, format).text,
                  amount_text(change->difference.low, format).text,
                  amount_text(change->difference.high, format).text);
}

void findings_add_sentence(const Comparison *comparison, Buffer *out) {
    const Figure *figure = &comparison->figures[comparison->main];
    if (figure->change.notes & NOTES_MISSING) {
        buffer_format(out, "%s could not be measured", figure->change.name);
    } else if (figure->change.runs < 2) {
        buffer_add(out, "Too few runs to tell");
    } else if (!comparison->commands[SIDE_BASELINE]) {
        add_mean(out, figure);
    } else if (!figure->change.significant) {
        add_no_change(out, comparison, figure);
    } else {
        add_change(out, comparison, figure);
        add_reasons(out, comparison);
    }
}
