#include "history/incidents.h"
#include "model_support.h"

static FrameSummary interval_with(int64_t number, float seconds, float cpu, float memory) {
    FrameSummary summary = {
        .number = number, .time = (double)number * seconds, .interval = seconds};
    summary.figures[SUMMARY_USED_CPU] = cpu;
    summary.figures[SUMMARY_USED_MEMORY] = memory;
    return summary;
}

static void joining_takes_the_mean_of_a_rate_the_last_level_and_the_sum_of_kills(void **state) {
    (void)state;
    FrameSummary sum = interval_with(7, 0.25F, 100, 10);
    FrameSummary next = interval_with(8, 0.75F, 20, 30);
    sum.figures[SUMMARY_OOM_KILLS] = 1;
    next.figures[SUMMARY_OOM_KILLS] = 2;
    frame_summary_join(&sum, &next);
    assert_float_equal(sum.figures[SUMMARY_USED_CPU], 40, 0.001);
    assert_float_equal(sum.figures[SUMMARY_USED_MEMORY], 30, 0);
    assert_float_equal(sum.figures[SUMMARY_OOM_KILLS], 3, 0);
    assert_float_equal(sum.interval, 1, 0);
    assert_int_equal(sum.number - sum.joined, 7);
}

/* A steady fifth of a core, as the kernel's ticks show it in intervals of 10 ms. */
static void a_steady_load_in_very_short_intervals_has_no_incident(void **state) {
    (void)state;
    enum { COUNT = 3000 };
    static FrameSummary items[COUNT];
    for (int64_t i = 0; i < COUNT; i++)
        items[i] = interval_with(i + 1, 0.01F, i % 5 == 0 ? 100 : 0, 1);
    const IncidentList list = incidents_find(&(SummaryList){.items = items, .count = COUNT}, 20);
    assert_float_equal((float)(list.to - list.from), COUNT * 0.01F, 0.001);
    assert_int_equal(list.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joining_takes_the_mean_of_a_rate_the_last_level_and_the_sum_of_kills),
        cmocka_unit_test(a_steady_load_in_very_short_intervals_has_no_incident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
