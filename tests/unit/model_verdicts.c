/* The rules of BOUND, and the conditions of --where. */
#include "model_support.h"

#include "base/file.h"
#include "table/verdict/judge_all.h"

#include <fcntl.h>

/* Seconds and counts in an interval of 2 s. */
typedef struct {
    double cpu, system, wait, throttled, blocked, faults, major_faults;
} Conduct;

static void behave(Task *task, Conduct conduct) {
    use_cpu(task, conduct.cpu);
    usage_add_interval(&task->usage, ACTIVITY_SYSTEM, conduct.system, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_WAIT, conduct.wait, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_THROTTLED, conduct.throttled, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_BLOCKED, conduct.blocked, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_FAULTS, conduct.faults, 0, true);
    usage_add_interval(&task->usage, ACTIVITY_MAJOR_FAULTS, conduct.major_faults, 0, true);
}

static void take_away(World *world, EventSet events) {
    for (size_t i = 0; i < EVENT_BUILTIN_COUNT; i++)
        if (events & event_bit(i))
            world->catalog.events.items[i].notes = NOTE_UNSUPPORTED;
}

/* Such as "disk", "~memory", or the note that says why there is none. */
static void assert_bound(World *world, const Task *task, const LastVerdicts *last_verdicts,
                         const char *expected) {
    const Context context = {&world->snapshot, &world->catalog.events, world->mode, last_verdicts};
    const Cell cell = row_cell(&(Row){.task = task}, column_find_builtin("BOUND"), &context);
    char got[32];
    snprintf(got, sizeof got, "%s%s", cell.value.notes & NOTE_APPROXIMATE ? "~" : "",
             cell.text ? cell.text : notes_first(cell.value.notes)->name);
    assert_string_equal(got, expected);
}

static void time_decides_without_a_pmu(void **state) {
    static const struct {
        Conduct conduct;
        const char *bound;
    } cases[] = {
        {{.cpu = 0}, "idle"},
        {{.cpu = 0.05, .wait = 0.1}, "idle"},
        {{.cpu = 2}, "user"},
        {{.cpu = 0.5, .system = 0.1, .wait = 0.1}, "user"},
        {{.cpu = 0.7, .system = 0.7, .wait = 1.3}, "cpu-wait"},
        {{.wait = 2}, "cpu-wait"},
        {{.cpu = 0.4, .wait = 1.6, .throttled = 0.2}, "cpu-wait"},
        {{.cpu = 0.4, .wait = 1.6, .throttled = 1.5}, "throttled"},
        {{.cpu = 0.2, .system = 0.2, .blocked = 1.8, .major_faults = 3}, "~disk"},
        {{.cpu = 0.2, .system = 0.2, .blocked = 1.8, .major_faults = 4000}, "~paging"},
        {{.cpu = 2, .system = 1.6, .faults = 1e6}, "faults"},
        {{.cpu = 2, .system = 1.6, .faults = 1e4}, "kernel"},
        {{.cpu = 2, .system = 0.2, .faults = 1e5}, "user"},
    };
    World *world = *state;
    take_away(world, ~(EventSet)0);
    Task *task = world_add(world, 1, 0, "busy");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        behave(task, cases[i].conduct);
        assert_bound(world, task, NULL, cases[i].bound);
    }
}

static void nothing_is_claimed_that_was_not_measured(void **state) {
    World *world = *state;
    take_away(world, EVENTS_TOPDOWN | EVENTS_TOPDOWN_MEMORY);
    Task *task = world_add(world, 1, 0, "busy");
    behave(task, (Conduct){.cpu = 2});
    task->usage.uncounted = NOTE_PENDING;
    assert_bound(world, task, NULL, "pending");
    task->usage.uncounted = NOTE_DENIED;
    assert_bound(world, task, NULL, "user");
    task->usage.uncounted = 0;
    assert_bound(world, task, NULL, "user");
    usage_add_interval(&task->usage, ACTIVITY_WAIT, 0, NOTE_PENDING, false);
    assert_bound(world, task, NULL, "pending");
    usage_add_interval(&task->usage, ACTIVITY_WAIT, 0, NOTE_UNSUPPORTED, false);
    assert_bound(world, task, NULL, "~user");
    use_cpu(task, 0.1);
    assert_bound(world, task, NULL, "unsupported");
    behave(task, (Conduct){.cpu = 0.1});
    task->born = true;
    assert_bound(world, task, NULL, "pending");
}

static void ratios_stand_in_for_top_down(void **state) {
    static const struct {
        double cycles, cache_misses, branch_misses, stalls; /* For 1000 instructions. */
        const char *bound;
    } cases[] = {
        {300, 0, 0, 0, "~retiring"},    {5000, 40, 0, 0, "~memory"}, {1200, 0, 40, 0, "~branches"},
        {1200, 0, 0, 600, "~frontend"}, {4000, 0, 0, 0, "~core"},    {700, 1, 1, 10, "user"},
    };
    World *world = *state;
    take_away(world, EVENTS_TOPDOWN | EVENTS_TOPDOWN_MEMORY);
    Task *task = world_add(world, 1, 0, "busy");
    behave(task, (Conduct){.cpu = 2});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        count_event(task, EVENT_INSTRUCTIONS, 1000, 0);
        count_event(task, EVENT_CYCLES, cases[i].cycles, 0);
        count_event(task, EVENT_L2_MISSES, cases[i].cache_misses, 0);
        count_event(task, EVENT_BRANCH_MISSES, cases[i].branch_misses, 0);
        count_event(task, EVENT_FRONTEND_STALLS, cases[i].stalls, 0);
        assert_bound(world, task, NULL, cases[i].bound);
    }
    count_event(task, EVENT_CYCLES, 4000, 0);
    take_away(world, event_bit(EVENT_L2_MISSES) | event_bit(EVENT_LLC_READ_MISSES));
    assert_bound(world, task, NULL, "user");
}

static void a_verdict_near_a_threshold_stays(void **state) {
    static const struct {
        double wait;
        const char *bound;
    } steps[] = {{0.58, "user"},    {0.62, "cpu-wait"}, {0.55, "cpu-wait"}, {0.61, "cpu-wait"},
                 {0.5, "cpu-wait"}, {0.4, "user"},      {0.55, "user"}};
    World *world = *state;
    take_away(world, ~(EventSet)0);
    Task *task = world_add(world, 1, 0, "busy");
    LastVerdicts last_verdicts = {0};
    const Context context = {&world->snapshot, &world->catalog.events, world->mode, &last_verdicts};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        behave(task, (Conduct){.cpu = 2 - steps[i].wait, .wait = steps[i].wait});
        last_verdicts_advance(&last_verdicts, &world->grouping, &context);
        assert_bound(world, task, &last_verdicts, steps[i].bound);
    }
    last_verdicts_free(&last_verdicts);
}

static void the_largest_share_must_be_clearly_overtaken(void **state) {
    (void)state;
    Evidence evidence = {0};
    evidence.indicators[INDICATOR_ACTIVE].number = 100;
    evidence.indicators[INDICATOR_RETIRING].number = 42;
    evidence.indicators[INDICATOR_BACKEND].number = 40;
    evidence.indicators[INDICATOR_MEMORY].number = 45;
    assert_int_equal(verdict_bound(rules_judge(&evidence, BOUND_UNKNOWN)), BOUND_RETIRING);
    assert_int_equal(verdict_bound(rules_judge(&evidence, BOUND_MEMORY)), BOUND_MEMORY);
    assert_int_equal(verdict_bound(rules_judge(&evidence, BOUND_CORE)), BOUND_CORE);
    evidence.indicators[INDICATOR_RETIRING].number = 55;
    assert_int_equal(verdict_bound(rules_judge(&evidence, BOUND_MEMORY)), BOUND_RETIRING);
}

static void the_manual_has_each_rule_in_order(void **state) {
    (void)state;
    Buffer manual = {0};
    assert_int_equal(file_read(AT_FDCWD, "man/pmutop.1", 1 << 20, &manual), 0);
    const char *at = strstr(manual.data, ".Sh BOTTLENECKS");
    char wanted[32];
    for (const Rule *rule = rule_table; at && rule < rule_table + rule_count; rule++) {
        snprintf(wanted, sizeof wanted, "\n%s%s  ", rule->approximate ? "~" : "",
                 bound_names[rule->bound]);
        at = strstr(at, wanted);
        for (const RuleCondition *condition = rule->conditions;
             at && condition < rule->conditions + CONDITIONS_MAX && condition->test; condition++) {
            snprintf(wanted, sizeof wanted,
                     condition->test == TEST_LARGEST ? "largest"
                     : condition->test == TEST_BELOW ? " < %.0f"
                                                     : " >= %.0f",
                     condition->threshold);
            at = strstr(at, wanted);
        }
    }
    assert_non_null(at);
    buffer_free(&manual);
}

static bool holds(World *world, const Task *task, const char *text) {
    const Column *condition = catalog_condition(&world->catalog, text, &world->error);
    if (!condition)
        fail_msg("%s", world->error.message);
    const Context context = {&world->snapshot, &world->catalog.events, world->mode, NULL};
    return row_meets(&(Row){.task = task}, condition, &context);
}

static void a_condition_holds_only_if_that_is_known(void **state) {
    static const char *const truths[] = {"PID == 7",
                                         "PID != 8",
                                         "PID<8",
                                         "PID <= 7",
                                         "PID > 6",
                                         "PID >= 7",
                                         "!(PID < 7)",
                                         "!PID < 7",
                                         "!!(PID == 7)",
                                         "PID * 2 + 1 == 15",
                                         "(PID + 1) / 2 == 4",
                                         "-PID < 0",
                                         "PID == 7 || PID == 1 && PID == 2",
                                         "IPC < 1 || PID == 7",
                                         "!(IPC < 1 && PID == 8)",
                                         "COMM == \"sleeper\"",
                                         "COMM != 'sleep'",
                                         "BOUND == 'IDLE'"};
    static const char *const falsehoods[] = {"PID < 7",
                                             "(PID == 7 || PID == 1) && PID == 2",
                                             "COMM == 'Sleeper'",
                                             "IPC < 1",
                                             "IPC == -1",
                                             "IPC != 5",
                                             "!(IPC > 1)",
                                             "!(IPC < 1)",
                                             "IPC * 0 == 0",
                                             "IPC < 1 && PID == 7",
                                             "!(IPC < 1 && PID == 7)",
                                             "!(IPC < 1 || PID == 8)",
                                             "EXE != 'x'",
                                             "!(EXE == 'x')"};
    World *world = *state;
    take_away(world, ~(EventSet)0);
    Task *task = world_add(world, 7, 1, "sleeper");
    task->denied = SOURCE_EXE;
    for (size_t i = 0; i < LENGTH(truths); i++)
        if (!holds(world, task, truths[i]))
            fail_msg("%s does not hold", truths[i]);
    for (size_t i = 0; i < LENGTH(falsehoods); i++)
        if (holds(world, task, falsehoods[i]))
            fail_msg("%s holds", falsehoods[i]);
}

static void a_wrong_condition_is_refused_with_its_cause(void **state) {
    static const char *const cases[][2] = {
        {"IPC", "expected < <="},
        {"IPC = 1", "expected < <="},
        {"IPC && PID > 1", "expected < <="},
        {"!IPC", "expected < <="},
        {"1 < IPC < 2", "join comparisons"},
        {"(IPC < 1) + 1 > 0", "not a number"},
        {"IPC < 1 & PID > 1", "expected && ||"},
        {"IPC <", "expected a number"},
        {"IPCC < 1", "did you mean IPC"},
        {"COMM < 'a'", "== != ~ or !~"},
        {"COMM == a", "in quotes"},
        {"COMM == 'a", "in quotes"},
        {"BOUND == 'memry'", "memory"},
    };
    World *world = *state;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_null(catalog_condition(&world->catalog, cases[i][0], &world->error));
        assert_mentions(world->error.message, cases[i][1]);
    }
}

static void the_deepest_condition_fits_the_stack(void **state) {
    World *world = *state;
    Buffer text = {0};
    for (int i = 0; i < FORMULA_NESTING_MAX; i++)
        buffer_add(&text, "1<0||0<1&&(");
    buffer_add(&text, "1<0||0<1&&7==1+2*3");
    buffer_repeat(&text, ')', FORMULA_NESTING_MAX);
    assert_true(holds(world, world_add(world, 1, 0, "any"), text.data));
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(time_decides_without_a_pmu),
        WORLD_TEST(nothing_is_claimed_that_was_not_measured),
        WORLD_TEST(ratios_stand_in_for_top_down),
        WORLD_TEST(a_verdict_near_a_threshold_stays),
        cmocka_unit_test(the_largest_share_must_be_clearly_overtaken),
        cmocka_unit_test(the_manual_has_each_rule_in_order),
        WORLD_TEST(a_condition_holds_only_if_that_is_known),
        WORLD_TEST(a_wrong_condition_is_refused_with_its_cause),
        WORLD_TEST(the_deepest_condition_fits_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
