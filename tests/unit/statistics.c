/* The expected values are SciPy 1.10's, from t.ppf, t.sf, t.interval, ttest_rel and gmean. */
#include "model_support.h"
#include "table/compare/change.h"

#include <math.h>

#define assert_close(actual, expected)                                                             \
    do {                                                                                           \
        if (!(fabs((actual) - (expected)) <= 1e-7 * fabs((double)(expected))))                     \
            fail_msg("%.17g is not %.17g", (actual), (double)(expected));                          \
    } while (0)

static void critical_values_match(void **state) {
    (void)state;
    assert_close(student_critical(1), 12.706204736432095);
    assert_close(student_critical(2), 4.302652729911275);
    assert_close(student_critical(9), 2.2621571627409915);
    assert_close(student_critical(30), 2.0422724563012373);
    assert_close(student_critical(99999), 1.9599877077718446);
}

static void tail_probabilities_match(void **state) {
    (void)state;
    assert_close(student_tails(0, 5), 1);
    assert_close(student_tails(0.1, 3), 0.9266523488008058);
    assert_close(student_tails(1, 1), 0.5);
    assert_close(student_tails(-2.5, 9), 0.03386182768298571);
    assert_close(student_tails(6, 19), 8.979235472490839e-06);
    assert_close(student_tails(1.5, 5000), 0.13367753985321565);
}

/* Student's data on hours of sleep. Some are negative, so differences take the place of ratios. */
static void a_paired_test_of_differences_matches(void **state) {
    (void)state;
    double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    Change change = {0};
    change_by_ratios(&change, (double *[]){first, second}, LENGTH(first));
    assert_close(change.difference.estimate, 1.58);
    assert_close(change.difference.low, 0.7001142367452713);
    assert_close(change.difference.high, 2.4598857632547286);
    assert_close(change.p_value, 0.00283289019738427);
    assert_true(change.significant);
}

static void the_interval_of_log_ratios_matches(void **state) {
    (void)state;
    double before[] = {1.02, 0.98, 1.05, 1.01, 0.99, 1.03, 1.00, 1.04};
    double after[] = {1.08, 1.02, 1.09, 1.08, 1.03, 1.06, 1.07, 1.08};
    Change change = {0};
    change_by_ratios(&change, (double *[]){before, after}, LENGTH(before));
    assert_close(change.means[SIDE_BASELINE], 1.0147412961013507);
    assert_close(change.means[SIDE_COMMAND], 1.063476996812869);
    assert_close(change.percent.estimate, 4.802771001708677);
    assert_close(change.percent.low, 3.5084945413069892);
    assert_close(change.percent.high, 6.113231173054797);
    assert_close(change.p_value, 4.4994734818084164e-05);
}

static void constants_and_single_values_are_handled(void **state) {
    (void)state;
    double same[] = {700, 700, 700};
    double more[] = {707, 707, 707};
    Change change = {0};
    change_by_ratios(&change, (double *[]){same, same}, 3);
    assert_true(!change.significant && change.percent.high == 0 && change.means[1] == 700);
    change_by_ratios(&change, (double *[]){same, more}, 3);
    assert_true(change.significant);
    assert_close(change.percent.low, 1);
    change_by_ratios(&change, (double *[]){same, more}, 1);
    assert_true(!change.significant && isnan(change.percent.low));
}

/* The limits are 0.05 / 4, / 3, / 2 and / 1. After one test fails, no later one passes. */
static void holm_steps_down_and_stops(void **state) {
    (void)state;
    bool found[4];
    holm_decide((double[]){0.016, 0.04, 0.03, 0.005}, 4, found);
    assert_true(found[0] && !found[1] && !found[2] && found[3]);
    holm_decide((double[]){0.013, 0.013, 0.013, 0.013}, 4, found);
    assert_false(found[0] || found[1] || found[2] || found[3]);
}

/* The load triples over each trial, and the noise is skewed. */
static void one_in_twenty_equal_commands_is_called_different(void **state) {
    (void)state;
    enum { TRIALS = 2000, PAIRS = 10 };
    uint64_t seed = 1;
    int different = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double times[SIDE_COUNT][PAIRS];
        for (int pair = 0; pair < PAIRS; pair++) {
            const uint32_t first = random_below(&seed, 2);
            for (uint32_t turn = 0; turn < 2; turn++)
                times[first ^ turn][pair] =
                    (1 + 0.1 * (2 * pair + (int)turn)) *
                    (1 - 0.05 * log((random_below(&seed, 10000) + 1) / 1e4));
        }
        Change change = {0};
        change_by_ratios(&change, (double *[]){times[0], times[1]}, PAIRS);
        different += change.significant;
    }
    assert_in_range(different, TRIALS * 35 / 1000, TRIALS * 65 / 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_match),
        cmocka_unit_test(tail_probabilities_match),
        cmocka_unit_test(a_paired_test_of_differences_matches),
        cmocka_unit_test(the_interval_of_log_ratios_matches),
        cmocka_unit_test(constants_and_single_values_are_handled),
        cmocka_unit_test(holm_steps_down_and_stops),
        cmocka_unit_test(one_in_twenty_equal_commands_is_called_different),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
