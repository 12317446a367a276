#include "table/compare/function_changes.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Testing the many functions below this share would make it harder to find the few that matter. */
static const double tested_share = 0.005;

void function_changes_add(FunctionChanges *functions, Side side, const Profile *profile) {
    static const double scales[] = {
        [WEIGHT_EVENTS] = 1, [WEIGHT_NANOSECONDS] = 1e-9, [WEIGHT_MICROSECONDS] = 1e-6};
    alloc_assign(&functions->event, profile->event);
    functions->timed = profile->unit != WEIGHT_EVENTS;
    functions->off_cpu = profile->off_cpu;
    for (size_t i = 0; i < profile->function_count; i++) {
        const HotFunction *function = &profile->functions[i];
        if (!function->own)
            continue;
        const size_t known = functions->names.count;
        const size_t index = text_index_add(&functions->names, function->name);
        RESERVE(functions->weights, functions->capacity, index + 1);
        /* A new function had no weight in the rounds before. */
        if (index == known)
            functions->weights[index] =
                (FunctionWeights){.values.differences.count = functions->rounds};
        functions->weights[index].latest[side] += (double)function->own * scales[profile->unit];
    }
}

void function_changes_end_round(FunctionChanges *functions) {
    for (size_t i = 0; i < functions->names.count; i++) {
        double *latest = functions->weights[i].latest;
        paired_add(&functions->weights[i].values, latest[SIDE_BASELINE], latest[SIDE_COMMAND]);
        latest[SIDE_BASELINE] = latest[SIDE_COMMAND] = 0;
    }
    functions->rounds++;
}

static int compare_changes(const void *a, const void *b) {
    const Change *left = a;
    const Change *right = b;
    if (left->significant != right->significant)
        return right->significant - left->significant;
    const double excess = fabs(right->difference.estimate) - fabs(left->difference.estimate);
    return excess != 0 ? (excess > 0) - (excess < 0) : strcmp(left->name, right->name);
}

static double both_sides(const FunctionWeights *weights) {
    return weights->values.sums[SIDE_BASELINE] + weights->values.sums[SIDE_COMMAND];
}

void function_changes_conclude(FunctionChanges *functions) {
    double total = 0;
    for (size_t i = 0; i < functions->names.count; i++)
        total += both_sides(&functions->weights[i]);
    functions->changes = alloc_array(functions->names.count + 1, sizeof(Change));
    Change **tested = alloc_array(functions->names.count + 1, sizeof(Change *));
    for (size_t i = 0; i < functions->names.count; i++) {
        if (both_sides(&functions->weights[i]) <= tested_share * total)
            continue;
        Change *change = tested[functions->count] = &functions->changes[functions->count];
        functions->count++;
        change->name = change->label = functions->names.texts[i];
        change_by_differences(change, &functions->weights[i].values);
    }
    changes_correct(tested, functions->count);
    free(tested);
    qsort(functions->changes, functions->count, sizeof(Change), compare_changes);
}

void function_changes_free(FunctionChanges *functions) {
    free(functions->event);
    text_index_free(&functions->names);
    free(functions->weights);
    free(functions->changes);
}
