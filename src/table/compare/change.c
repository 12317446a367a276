#include "table/compare/change.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

void paired_add(PairedValues *paired, double baseline, double command) {
    paired->sums[SIDE_BASELINE] += baseline;
    paired->sums[SIDE_COMMAND] += command;
    moments_add(&paired->differences, command - baseline);
}

static double percent_of(double amount, double whole) {
    return amount == 0 ? 0 : 100 * amount / fabs(whole);
}

void change_by_differences(Change *change, const PairedValues *paired) {
    change->runs = paired->differences.count;
    for (Side side = 0; side < SIDE_COUNT; side++)
        change->means[side] = change->runs ? paired->sums[side] / (double)change->runs : 0;
    const MeanInterval difference = change->difference = moments_interval(&paired->differences);
    const double baseline = change->means[SIDE_BASELINE];
    change->percent =
        (MeanInterval){percent_of(difference.estimate, baseline),
                       percent_of(difference.low, baseline), percent_of(difference.high, baseline)};
    change->p_value = moments_p_value(&paired->differences);
    holm_decide(&change->p_value, 1, &change->significant);
}

void change_by_ratios(Change *change, double *const values[SIDE_COUNT], size_t count) {
    const double *baseline = values[SIDE_BASELINE];
    const double *command = values[SIDE_COMMAND];
    bool positive = count > 0;
    for (size_t i = 0; i < count; i++)
        positive = positive && baseline[i] > 0 && command[i] > 0;
    PairedValues paired = {0};
    /* Dividing by the first value keeps the mean of a constant exact. */
    for (size_t i = 0; i < count; i++)
        paired_add(&paired, positive ? log(baseline[i] / baseline[0]) : baseline[i],
                   positive ? log(command[i] / baseline[0]) : command[i]);
    change_by_differences(change, &paired);
    if (!positive)
        return;
    for (Side side = 0; side < SIDE_COUNT; side++)
        change->means[side] = baseline[0] * exp(change->means[side]);
    const MeanInterval ratio = {expm1(change->difference.estimate), expm1(change->difference.low),
                                expm1(change->difference.high)};
    const double mean = change->means[SIDE_BASELINE];
    change->percent = (MeanInterval){100 * ratio.estimate, 100 * ratio.low, 100 * ratio.high};
    change->difference = (MeanInterval){mean * ratio.estimate, mean * ratio.low, mean * ratio.high};
}

void changes_correct(Change *const *changes, size_t count) {
    double *p_values = alloc_array(count + 1, sizeof *p_values);
    bool *significant = alloc_array(count + 1, sizeof *significant);
    for (size_t i = 0; i < count; i++)
        p_values[i] = changes[i]->p_value;
    holm_decide(p_values, count, significant);
    for (size_t i = 0; i < count; i++)
        changes[i]->significant = significant[i];
    free(significant);
    free(p_values);
}
