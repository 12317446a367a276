/* Which capabilities each kind of run keeps. */
#include "app/uses.h"
#include "model_support.h"
#include "platform/privileges.h"

enum { COUNTING = USE_LIVE_PROC | USE_COUNTERS };

#define ARGUMENTS(...) ((char *const[]){"pmutop", __VA_ARGS__, NULL})

static const RunFacts reports = {.has_engine = true};
static const RunFacts screen = {.has_engine = true, .interactive = true};

static unsigned uses_with(RunFacts run, char *const *arguments) {
    Options options;
    Error error;
    assert_true(cli_parse(arguments, &options, &error));
    run.options = &options;
    const unsigned uses = uses_of(&run);
    cli_free(&options);
    return uses;
}

static void reports_keep_only_what_their_options_and_columns_need(void **state) {
    (void)state;
    assert_int_equal(uses_with(reports, ARGUMENTS("--batch")), COUNTING);
    assert_int_equal(uses_with(reports, ARGUMENTS("--batch", "--no-counters")), USE_LIVE_PROC);
    assert_int_equal(uses_with(reports, ARGUMENTS("--batch", "-a")), COUNTING | USE_BPF);
    assert_int_equal(uses_with(reports, ARGUMENTS("--output=x")), COUNTING | USE_WRITING);
    assert_int_equal(uses_with(reports, ARGUMENTS("--", "true")), COUNTING | USE_CONTROL);
    assert_int_equal(uses_with(reports, ARGUMENTS("--hotspots=1")), COUNTING | USE_SAMPLING);
    const RunFacts with_bpf = {.has_engine = true, .columns_need_bpf = true};
    assert_int_equal(uses_with(with_bpf, ARGUMENTS("--batch")), COUNTING | USE_BPF);
    assert_int_equal(uses_with(with_bpf, ARGUMENTS("--list-columns")), COUNTING);
}

static void the_screen_keeps_what_any_of_its_keys_needs(void **state) {
    (void)state;
    const unsigned watching = COUNTING | USE_BPF | USE_SAMPLING | USE_WRITING;
    assert_int_equal(uses_with(screen, ARGUMENTS("--tree")), watching | USE_CONTROL);
    assert_int_equal(uses_with(screen, ARGUMENTS("--readonly")), watching);
}

static void a_recorder_samples_unless_its_rate_is_0(void **state) {
    (void)state;
    const unsigned recording = COUNTING | USE_BPF | USE_WRITING;
    assert_int_equal(uses_with(reports, ARGUMENTS("--record=x")), recording | USE_SAMPLING);
    assert_int_equal(uses_with(reports, ARGUMENTS("--record=x", "--sample-rate=0")), recording);
}

static void a_run_that_does_not_measure_this_machine_keeps_nothing_for_that(void **state) {
    (void)state;
    assert_int_equal(uses_with(reports, ARGUMENTS("--replay=x")), 0);
    assert_int_equal(uses_with(reports, ARGUMENTS("--proc-root=x", "-a")), 0);
    assert_int_equal(uses_with(screen, ARGUMENTS("--replay=x")), USE_WRITING);
    assert_int_equal(uses_with((RunFacts){0}, ARGUMENTS("--import-htoprc")), USE_WRITING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_keep_only_what_their_options_and_columns_need),
        cmocka_unit_test(the_screen_keeps_what_any_of_its_keys_needs),
        cmocka_unit_test(a_recorder_samples_unless_its_rate_is_0),
        cmocka_unit_test(a_run_that_does_not_measure_this_machine_keeps_nothing_for_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
