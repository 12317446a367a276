/* The figures of a cgroup over joined intervals. */
#include "history/joiner.h"
#include "model_support.h"

static const Value pending = {0, NOTE_PENDING};

/* With `throttled` NULL, the interval does not have the cgroup. */
static void add_interval(Joiner *joiner, double seconds, const Value *throttled) {
    Cgroup cgroup = {.path = "/service", .parts = CGROUP_QUOTA};
    cgroup.figures[CGROUP_THROTTLED] = throttled ? *throttled : pending;
    cgroup.figures[CGROUP_CPU_LIMIT] = (Value){seconds, 0};
    joiner_add(
        joiner,
        &(Snapshot){.interval = seconds, .cgroups = &cgroup, .cgroup_count = throttled != NULL});
}

static void assert_joined(Joiner *joiner, CgroupFigure id, double number, Notes notes) {
    const Snapshot *joined = joiner_snapshot(joiner);
    const Value value = cgroup_figure(snapshot_cgroup(joined, "/service"), id);
    snapshot_release(joined);
    assert_float_equal((float)value.number, (float)number, 1e-6F);
    assert_int_equal(value.notes, notes);
}

static void a_share_is_the_mean_over_time_and_a_limit_is_the_last(void **state) {
    (void)state;
    Joiner joiner = {0};
    add_interval(&joiner, 1, &(Value){1, 0});
    add_interval(&joiner, 3, &(Value){0.2, 0});
    assert_joined(&joiner, CGROUP_THROTTLED, 0.4, 0);
    assert_joined(&joiner, CGROUP_CPU_LIMIT, 3, 0);
    joiner_begin(&joiner);
    add_interval(&joiner, 2, &(Value){0.5, 0});
    assert_joined(&joiner, CGROUP_THROTTLED, 0.5, 0);
    joiner_free(&joiner);
}

static void time_that_was_not_measured_is_left_out_of_the_mean_and_marks_it(void **state) {
    (void)state;
    Joiner joiner = {0};
    add_interval(&joiner, 7, NULL);
    add_interval(&joiner, 1, &pending);
    assert_joined(&joiner, CGROUP_THROTTLED, 0, NOTE_PENDING);
    add_interval(&joiner, 1, &(Value){1, 0});
    add_interval(&joiner, 1, &(Value){0.8, 0});
    assert_joined(&joiner, CGROUP_THROTTLED, 0.9, NOTE_APPROXIMATE);
    assert_joined(&joiner, CGROUP_CPU_LIMIT, 1, 0);
    add_interval(&joiner, 1, &pending);
    assert_joined(&joiner, CGROUP_THROTTLED, 0.9, NOTE_APPROXIMATE);
    joiner_free(&joiner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_is_the_mean_over_time_and_a_limit_is_the_last),
        cmocka_unit_test(time_that_was_not_measured_is_left_out_of_the_mean_and_marks_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
