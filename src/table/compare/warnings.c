#include "table/compare/findings.h"

#include "base/alloc.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS_FOR_OUTLIERS = 5, ROUNDS_FOR_DRIFT = 9 };

/* An outlier is three interquartile ranges beyond a quartile, and this share from the median. */
static const double outlier_share = 0.1;
static const double busy_share = 0.2;
static const double drift_percent = 5, drift_p_value = 0.01;
static const double slow_first_factor = 1.5, slow_first_seconds = 0.005;

static double *sorted_copy(const double *values, size_t count) {
    double *sorted = alloc_copy(values, count, sizeof *sorted);
    sort_doubles(sorted, count);
    return sorted;
}

static Side first_side(const Comparison *comparison) {
    return comparison->commands[SIDE_BASELINE] ? SIDE_BASELINE : SIDE_COMMAND;
}

static size_t count_outliers(const double *values, size_t count) {
    double *sorted = sorted_copy(values, count);
    const double lower = quantile_of_sorted(sorted, count, 0.25);
    const double median = quantile_of_sorted(sorted, count, 0.5);
    const double upper = quantile_of_sorted(sorted, count, 0.75);
    free(sorted);
    const double least = fmin(lower - 3 * (upper - lower), median - outlier_share * fabs(median));
    const double most = fmax(upper + 3 * (upper - lower), median + outlier_share * fabs(median));
    size_t outliers = 0;
    for (size_t i = 0; i < count; i++)
        outliers += values[i] < least || values[i] > most;
    return outliers;
}

static bool find_outliers(const Comparison *comparison, Error *warning) {
    const Figure *figure = &comparison->figures[comparison->main];
    size_t outliers = 0;
    size_t runs = 0;
    for (Side side = first_side(comparison);
         side < SIDE_COUNT && figure->change.runs >= ROUNDS_FOR_OUTLIERS; side++) {
        outliers += count_outliers(figure->values[side], figure->count);
        runs += figure->count;
    }
    error_set(warning, "%zu of %zu runs %s; something else may have been running", outliers, runs,
              outliers == 1 ? "is an outlier" : "are outliers");
    return outliers > 0;
}

/* Compares the rounds of the last third with those of the first. */
static bool find_drift(const Comparison *comparison, Error *warning) {
    const Figure *elapsed = &comparison->figures[FIGURE_ELAPSED];
    if (elapsed->count < ROUNDS_FOR_DRIFT)
        return false;
    double *rounds = alloc_array(elapsed->count, sizeof *rounds);
    for (size_t i = 0; i < elapsed->count; i++)
        rounds[i] = elapsed->values[SIDE_BASELINE][i] + elapsed->values[SIDE_COMMAND][i];
    const size_t third = elapsed->count / 3;
    Change drift = {0};
    change_by_ratios(&drift, (double *[]){rounds, rounds + elapsed->count - third}, third);
    free(rounds);
    error_set(warning,
              "the times drifted: the last third of the runs took %.0f%% %s than the first",
              fabs(drift.percent.estimate), drift.percent.estimate > 0 ? "more" : "less");
    return drift.p_value < drift_p_value && fabs(drift.percent.estimate) > drift_percent;
}

static bool find_slow_first_run(const Comparison *comparison, Error *warning) {
    const Figure *elapsed = &comparison->figures[FIGURE_ELAPSED];
    for (Side side = first_side(comparison); side < SIDE_COUNT; side++) {
        double *sorted = sorted_copy(elapsed->values[side], elapsed->count);
        const double median = quantile_of_sorted(sorted, elapsed->count, 0.5);
        const double slowest = sorted[elapsed->count - 1];
        free(sorted);
        const double first = comparison->first_seconds[side];
        if (first < slowest || first < slow_first_factor * median ||
            first < median + slow_first_seconds)
            continue;
        error_set(warning, "the %s's first run took %.1f times as long; the others may use a cache",
                  side == SIDE_BASELINE ? "baseline" : "command", first / median);
        return true;
    }
    return false;
}

static bool find_busy_machine(const Comparison *comparison, Error *warning) {
    const Change *wait = &comparison->parts[SPLIT_CPU_WAIT].change;
    double share = 1;
    for (Side side = first_side(comparison); side < SIDE_COUNT; side++) {
        double whole = 0;
        for (TimePartId id = 0; id < SPLIT_COUNT; id++)
            whole += id == SPLIT_MEMORY_WAIT ? 0 : comparison->parts[id].change.means[side];
        share = fmin(share, wait->means[side] / whole);
    }
    error_set(warning, "the runs waited for a CPU %.0f%% of the time; -s TIME would be steadier",
              100 * share);
    return comparison->main == FIGURE_ELAPSED && share > busy_share;
}

static bool find_leftovers(const Comparison *comparison, Error *warning) {
    error_set(warning, "a run left processes behind, which may have slowed the runs after it");
    return comparison->figures[FIGURE_CPU_TIME].change.notes & NOTE_PARTIAL;
}

static bool find_partial_estimate(const Comparison *comparison, Error *warning) {
    error_set(warning, "the wait for memory is a lower bound, since some time could not be judged");
    return comparison->parts[SPLIT_MEMORY_WAIT].change.notes & NOTE_PARTIAL;
}

static bool find_interruption(const Comparison *comparison, Error *warning) {
    if (comparison->rounds < comparison->planned_rounds)
        error_set(warning, "interrupted after %zu of %zu %s", comparison->rounds,
                  comparison->planned_rounds,
                  comparison->commands[SIDE_BASELINE] ? "pairs" : "runs");
    else
        error_set(warning, "interrupted after the timed runs, during those that look for reasons");
    return comparison->interrupted;
}

void findings_add_warnings(const Comparison *comparison, StringList *warnings) {
    static bool (*const checks[])(const Comparison *, Error *) = {
        find_interruption, find_leftovers, find_slow_first_run,   find_busy_machine,
        find_drift,        find_outliers,  find_partial_estimate,
    };
    for (size_t i = 0; i < LENGTH(checks); i++) {
        Error warning;
        if (checks[i](comparison, &warning))
            string_list_add(warnings, warning.message);
    }
}
