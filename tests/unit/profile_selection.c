/* A profile as a function of some samples and a selection. */
#include "table/profile/builder.h"

#include "base/buffer.h"
#include "table/profile/sample_filter.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A shell of user 1, and its child of user 2. */
static Task processes[] = {
    {.key = {10, 100}, .ppid = 1, .uid = 1, .known = SOURCE_OWNER, .comm = "sh"},
    {.key = {11, 110},
     .ppid = 10,
     .uid = 2,
     .known = SOURCE_OWNER,
     .comm = "python",
     .command = "python worker.py"},
};

/* The last two are in no snapshot, and one of them had the PID of a process that is. */
static const SampledTask tasks[] = {
    {{10, 100}, 10, "sh", "shell"},
    {{11, 110}, 12, "python", "child"},
    {{11, 50}, 11, "cc1", "earlier"},
    {{13, 0}, 13, "worker", "brief"},
};

static void assert_threads(Selection selection, const char *filter, const char *expected) {
    const Task *list[LENGTH(processes)];
    for (size_t i = 0; i < LENGTH(processes); i++)
        list[i] = processes[i].process = &processes[i];
    const Snapshot snapshot = {.processes = {list, LENGTH(list), LENGTH(list)}};
    SampleSet *set = sample_set_new();
    const Location leaf = location_marker("leaf");
    const Stack *stack =
        stack_table_push(&set->table, NULL, stack_table_location(&set->table, &leaf));
    set->count = set->task_count = LENGTH(tasks);
    set->tasks = alloc_copy(tasks, LENGTH(tasks), sizeof *tasks);
    set->samples = alloc_array(set->count, sizeof(Sample));
    for (uint32_t i = 0; i < set->count; i++)
        set->samples[i] = (Sample){.stack = stack, .weight = {1, 1, 0}, .task = i};

    ProfileBuilder builder = {0};
    SampleFilter chooser =
        sample_filter_new(&(SampleQuery){.selection = selection, .text = filter});
    sample_filter_see(&chooser, &snapshot);
    bool *selected = sample_filter_choose(&chooser, set);
    sample_filter_free(&chooser);
    profile_builder_add(&builder, set, selected);
    free(selected);
    sample_set_release(set);
    Profile *profile = profile_build(&builder);
    Buffer names = {0};
    for (uint32_t i = profile->nodes[0].first_child; i; i = profile->nodes[i].next_sibling)
        buffer_format(&names, "%s%s", names.length ? " " : "", profile->nodes[i].name);
    assert_string_equal(buffer_text(&names), expected);
    buffer_free(&names);
    profile_free(profile);
    profile_builder_free(&builder);
}

static void a_selection_takes_processes_by_pid_descent_and_user(void **state) {
    (void)state;
    int32_t pid = 10;
    assert_threads((Selection){0}, "", "brief child earlier shell");
    assert_threads((Selection){.pids = &pid, .pid_count = 1}, "", "shell");
    assert_threads((Selection){.pids = &pid, .pid_count = 1, .descendants = true}, "",
                   "child shell");
    assert_threads((Selection){.by_user = true, .uid = 2}, "", "child");
}

static void a_filter_matches_the_command_line_or_else_the_sampled_name(void **state) {
    (void)state;
    assert_threads((Selection){0}, "worker", "brief child");
    assert_threads((Selection){0}, "!worker", "earlier shell");
}

static bool warns_of_overshoot(double sampled) {
    ProfileBuilder builder = {.counted = 300, .sampled = sampled};
    Profile *profile = profile_build(&builder);
    const bool warns = profile->notices && strstr(profile->notices, "but 300 were counted");
    profile_free(profile);
    profile_builder_free(&builder);
    return warns;
}

static void weights_that_exceed_the_count_get_a_notice(void **state) {
    (void)state;
    assert_true(warns_of_overshoot(460));
    assert_false(warns_of_overshoot(310));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selection_takes_processes_by_pid_descent_and_user),
        cmocka_unit_test(a_filter_matches_the_command_line_or_else_the_sampled_name),
        cmocka_unit_test(weights_that_exceed_the_count_get_a_notice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
