/* Comparisons of runs that are made by hand: the sentence, the split, the warnings and the diff. */
#include "model_support.h"
#include "profile_support.h"
#include "report/compare/writers.h"
#include "report/profile/writers.h"

#include "base/text.h"

enum { ROUNDS = 12 };

typedef struct {
    double user, kernel, cpu_wait, sleep, instructions, cycles;
    Notes wait_notes;
} HandRun;

static Task *summary_of(HandRun run, double factor) {
    Task *task = task_new(NULL);
    task->summary = true;
    task->usage.seconds = factor * (run.user + run.kernel + run.cpu_wait + run.sleep);
    task->cpu_seconds = factor * (run.user + run.kernel);
    usage_add_interval(&task->usage, ACTIVITY_CPU, task->cpu_seconds, 0, false);
    usage_add_interval(&task->usage, ACTIVITY_SYSTEM, factor * run.kernel, 0, false);
    usage_add_interval(&task->usage, ACTIVITY_WAIT, factor * run.cpu_wait, run.wait_notes, false);
    *usage_edit_count(&task->usage, EVENT_INSTRUCTIONS) =
        (Count){.total.parts = {run.instructions}};
    *usage_edit_count(&task->usage, EVENT_CYCLES) = (Count){.total.parts = {factor * run.cycles}};
    return task;
}

static Comparison start(World *world) {
    static const char *const names[] = {"ELAPSED", "TIME", "INSTRUCTIONS", CYCLES_PER_INSTRUCTION,
                                        "IPC"};
    Comparison comparison = {.commands = {"old", "new"}, .planned_rounds = ROUNDS};
    catalog_define(&world->catalog, CYCLES_PER_INSTRUCTION "=CYCLES/INSTRUCTIONS", &world->error);
    for (size_t i = 0; i < LENGTH(names); i++)
        comparison_add_figure(&comparison, catalog_find(&world->catalog, names[i], &world->error));
    return comparison;
}

/* The command's runs are 1% slower and faster by turns. `load` slows both sides. */
static void add_round(World *world, Comparison *comparison, HandRun before, HandRun after,
                      double load) {
    const Context context = {&world->snapshot, &world->catalog.events, COUNTS_TOTAL, NULL};
    const Task *summaries[] = {
        summary_of(before, load),
        summary_of(after, load * (comparison->rounds % 2 ? 1.01 : 1 / 1.01))};
    comparison_add_round(comparison, summaries, &context, ~(EventSet)0);
    task_release(summaries[0]);
    task_release(summaries[1]);
}

static Comparison compare(World *world, HandRun before, HandRun after) {
    Comparison comparison = start(world);
    for (int i = 0; i < ROUNDS; i++)
        add_round(world, &comparison, before, after, 1);
    return comparison;
}

static void expect_sentence(Comparison comparison, const char *sentence) {
    comparison_conclude(&comparison);
    assert_string_equal(comparison.sentence.data, sentence);
    assert_int_equal(comparison.warnings.count,
                     (comparison.parts[SPLIT_MEMORY_WAIT].change.notes & NOTE_PARTIAL) != 0);
    double change = 0;
    for (TimePartId id = 0; id < SPLIT_COUNT; id++)
        change += id == SPLIT_MEMORY_WAIT ? 0 : comparison.parts[id].change.difference.estimate;
    const double error = change - comparison.figures[FIGURE_ELAPSED].change.difference.estimate;
    assert_true(error > -0.001 && error < 0.001);
    comparison_free(&comparison);
}

static const HandRun usual = {.user = 1, .instructions = 1e9, .cycles = 2e9};

static void the_sentence_gives_the_reason(void **state) {
    World *world = *state;
    expect_sentence(compare(world, usual, usual), "No change larger than 0.7%");
    expect_sentence(compare(world, usual, (HandRun){1.05, .instructions = 1.04e9, .cycles = 2.1e9}),
                    "5.0% slower (4.3 to 5.7): 4.00% more instructions");
    expect_sentence(compare(world, usual, (HandRun){0.9, .instructions = 1e9, .cycles = 1.8e9}),
                    "10.0% faster (9.4 to 10.6): 10.0% fewer cycles per instruction");
    expect_sentence(compare(world, (HandRun){.user = 1}, (HandRun){1, .kernel = 0.1}),
                    "10.0% slower (9.3 to 10.7): 100 ms more kernel time");
    expect_sentence(compare(world, (HandRun){.user = 1}, (HandRun){1.02, .sleep = 0.08}),
                    "10.0% slower (9.3 to 10.7): 80.0 ms more sleep");
    expect_sentence(compare(world, (HandRun){.user = 1}, (HandRun){1, .cpu_wait = 0.1}),
                    "10.0% slower (9.3 to 10.7): 100 ms more waiting for a CPU");
    expect_sentence(compare(world, (HandRun){.user = 1},
                            (HandRun){1, .sleep = -0.5, .wait_notes = NOTE_PARTIAL}),
                    "50.0% faster (49.7 to 50.3): more of it ran in parallel");
}

static Comparison with_memory_wait(World *world, Notes notes) {
    Comparison comparison = compare(world, (HandRun){.user = 1}, (HandRun){.user = 1.1});
    assert_true(comparison_needs_memory_wait(&comparison));
    const Context context = {&world->snapshot, &world->catalog.events, COUNTS_TOTAL, NULL};
    Task *summaries[] = {summary_of(usual, 1), summary_of(usual, 1)};
    usage_add_interval(&summaries[0]->usage, ACTIVITY_MEMORY_WAIT, 0.2, notes, false);
    usage_add_interval(&summaries[1]->usage, ACTIVITY_MEMORY_WAIT, 0.29, notes, false);
    for (int i = 0; i < 3; i++)
        comparison_add_memory_round(&comparison, (const Task *const *)summaries, &context);
    task_release(summaries[0]);
    task_release(summaries[1]);
    return comparison;
}

static void the_wait_for_memory_is_a_reason_unless_it_is_a_lower_bound(void **state) {
    expect_sentence(with_memory_wait(*state, NOTE_APPROXIMATE),
                    "10.0% slower (9.3 to 10.7): ~90.0 ms more waiting for memory");
    expect_sentence(with_memory_wait(*state, NOTE_APPROXIMATE | NOTE_PARTIAL),
                    "10.0% slower (9.3 to 10.7): 100 ms more user time");
}

static void the_gate_needs_the_whole_interval_and_knows_what_is_worse(void **state) {
    Comparison comparison =
        compare(*state, usual, (HandRun){1.05, .instructions = 1e9, .cycles = 2.1e9});
    comparison_conclude(&comparison);
    assert_true(comparison_is_worse(&comparison, 4));
    assert_false(comparison_is_worse(&comparison, 4.5));
    comparison.main = (size_t)(comparison_find(&comparison, "IPC") - comparison.figures);
    assert_true(comparison_is_worse(&comparison, 4));
    comparison_free(&comparison);
}

static void expect_warning(Comparison comparison, const char *warning) {
    comparison_conclude(&comparison);
    assert_int_equal(comparison.warnings.count, 1);
    assert_mentions(comparison.warnings.items[0], warning);
    comparison_free(&comparison);
}

static void what_would_mislead_gets_a_warning(void **state) {
    Comparison drifting = start(*state);
    Comparison disturbed = start(*state);
    for (int i = 0; i < ROUNDS; i++) {
        add_round(*state, &drifting, usual, usual, i < ROUNDS / 2 ? 1 : 1.2);
        add_round(*state, &disturbed, usual, i == 5 ? (HandRun){.user = 2} : usual, 1);
    }
    expect_warning(drifting, "the last third of the runs took 20% more");
    expect_warning(disturbed, "1 of 24 runs is an outlier");
    const HandRun queued = {1, .cpu_wait = 1};
    expect_warning(compare(*state, queued, queued), "waited for a CPU 50% of the time");
    Comparison cold = compare(*state, usual, usual);
    cold.first_seconds[SIDE_BASELINE] = 3;
    expect_warning(cold, "the baseline's first run took 3.0 times as long");
}

/* The two sides have different thread names. The baseline has `old`, and the command `fresh`. */
static Built *profile_of(Side side, uint64_t noise) {
    Built *built = built_new();
    const char *thread = side == SIDE_BASELINE ? "old" : "new";
    STACK(built, side == SIDE_BASELINE ? 300 : 350 + noise, thread, "main", "parse");
    STACK(built, side == SIDE_BASELINE ? 600 : 599 + 2 * noise, thread, "main", "render");
    STACK(built, 20, thread, "main", side == SIDE_BASELINE ? "old" : "<fresh>");
    return built;
}

static void functions_are_compared_by_weight_and_the_report_fits_a_screen(void **state) {
    Comparison comparison =
        compare(*state, usual, (HandRun){1.05, .instructions = 1.04e9, .cycles = 2.1e9});
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (Side side = 0; side < SIDE_COUNT; side++) {
            Built *built = profile_of(side, round % 2);
            function_changes_add(&comparison.functions, side, &built->profile);
            free(built);
        }
        function_changes_end_round(&comparison.functions);
    }
    comparison_conclude(&comparison);
    assert_mentions(comparison.sentence.data, "more instructions, mostly in parse");
    const Change *changes = comparison.functions.changes;
    assert_number(changes[0].difference.estimate, 50.5);
    assert_string_equal(changes[2].name, "old");
    assert_true(changes[2].significant && changes[2].means[SIDE_COMMAND] == 0);
    /* Its share fell, and its weight did not. */
    assert_string_equal(changes[3].name, "render");
    assert_false(changes[3].significant);

    Buffer text = {0};
    comparison_text(&(ComparisonReport){&comparison, .unicode = false}, &text);
    int lines = 0;
    for (char *rest = text.data; rest; lines++)
        assert_in_range(text_width(strsep(&rest, "\n"), false), 0, 80);
    assert_in_range(lines, 10, 24);
    buffer_free(&text);
    comparison_free(&comparison);
}

static void a_diff_is_for_each_run_and_keeps_what_vanished(void **state) {
    (void)state;
    ProfileDiff diff = {.span_name = "run", .merges_threads = true};
    const Side sides[] = {SIDE_BASELINE, SIDE_BASELINE, SIDE_COMMAND};
    for (size_t i = 0; i < LENGTH(sides); i++) {
        Built *built = profile_of(sides[i], 0);
        profile_diff_add(&diff, sides[i], &built->profile, 1);
        free(built);
    }
    Buffer svg = {0};
    profile_diff_svg(&diff, NULL, &svg);
    assert_mentions(svg.data, "<title>main (920 events to 969 events, +5.3%)");
    assert_mentions(svg.data, "<title>parse (300 events to 350 events, +16.7%)</title><rect "
                              "width=\"100%\" height=\"100%\" fill=\"#f05f50\"");
    /* 20 of 350 + 600 + 20 + 20. */
    assert_mentions(svg.data,
                    "width=\"2.020202%\" height=\"17\"><title>old (20 events to 0 events, gone)");
    assert_mentions(svg.data, "<title>&lt;fresh&gt; (0 events to 20 events, new)");
    buffer_free(&svg);
    profile_diff_free(&diff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_sentence_gives_the_reason),
        WORLD_TEST(the_wait_for_memory_is_a_reason_unless_it_is_a_lower_bound),
        WORLD_TEST(the_gate_needs_the_whole_interval_and_knows_what_is_worse),
        WORLD_TEST(what_would_mislead_gets_a_warning),
        WORLD_TEST(functions_are_compared_by_weight_and_the_report_fits_a_screen),
        cmocka_unit_test(a_diff_is_for_each_run_and_keeps_what_vanished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
