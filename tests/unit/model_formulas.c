#include "model_support.h"

/* Takes the definition from a format, and returns whether it compiles. */
__attribute__((format(printf, 2, 3))) static bool define(World *world, const char *format, ...) {
    char definition[2 * FORMULA_LENGTH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(definition, sizeof definition, format, arguments);
    va_end(arguments);
    const char *name = catalog_define(&world->catalog, definition, &world->error);
    return name && catalog_find(&world->catalog, name, &world->error);
}

static Value evaluate(World *world, Task *task, const char *expression) {
    char name[32];
    snprintf(name, sizeof name, "F%zu", world->catalog.added_count);
    define(world, "%s=%s", name, expression);
    return task_value(world, task, name);
}

static void operators_bind_as_in_arithmetic(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    static const struct {
        const char *expression;
        double number;
    } cases[] = {{"1+2*3", 7},    {"(1+2)*3", 9}, {"10-4-3", 3},      {"24/4/2", 3},
                 {"8/2*4", 16},   {"2*-3", -6},   {" - -2 - -1 ", 3}, {"-(1+2)+5", 2},
                 {"1e3*.5", 500}, {"pid/4", 2.5}, {"7/0", 0},         {"1+7/(2-2)", 1}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_value(evaluate(world, task, cases[i].expression), cases[i].number, 0);
}

static void an_error_points_at_the_place(void **state) {
    World *world = *state;
    static const char *const cases[][3] = {
        {"A=", "position 1 of ''", "expected a number"},
        {"B=1 +", "position 4 of '1 +'", "expected a number"},
        {"C=(1+2", "position 5", "expected ')'"},
        {"D=1+2)", "position 4", "or the end"},
        {"E=2 ^ 3", "position 3", "expected + - * /"},
        {"F=2*cylces", "position 3", "did you mean CYCLES?"},
        {"G=1+COMM", "position 3", "COMM is text"},
        {"H=STARTTIME", "position 1", "STARTTIME is text"},
        {"I=1/{5", "position 3", "no '}'"},
        {"J=1/{x}", "position 3", "no event 'x'"},
        {"K=1e999", "position 1", "too large"},
        {"9L=1", "position 1", "NAME=EXPR"},
        {"M-N=1", "position 2", "NAME=EXPR"},
        {"seconds=1", "'seconds'", "reserved"},
        {"notes=1", "'notes'", "reserved"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_false(define(world, "%s", cases[i][0]));
        assert_mentions(world->error.message, cases[i][1]);
        assert_mentions(world->error.message, cases[i][2]);
    }
}

static void formulas_name_each_other_in_any_order_and_hide_built_in_columns(void **state) {
    World *world = *state;
    assert_non_null(catalog_define(&world->catalog, "A=ipc+1", &world->error));
    assert_true(define(world, "IPC = PID*2"));
    assert_value(task_value(world, world_add(world, 10, 1, "a"), "a"), 21, 0);
    ColumnList all = {0};
    catalog_list(&world->catalog, &all);
    assert_int_equal(all.count, column_table_count + 1);
    column_list_free(&all);
}

static void a_cycle_is_refused(void **state) {
    World *world = *state;
    assert_false(define(world, "SELF=SELF+1"));
    assert_mentions(world->error.message, "SELF depends on itself");
    catalog_define(&world->catalog, "A=B", &world->error);
    catalog_define(&world->catalog, "B=2*C", &world->error);
    assert_false(define(world, "C=1+A"));
    assert_mentions(world->error.message, "C depends on itself");
}

static bool define_nested(World *world, size_t depth) {
    Buffer text = {0};
    for (size_t i = 0; i < depth; i++)
        buffer_add(&text, "1+1*(");
    buffer_add(&text, "1+1*1");
    buffer_repeat(&text, ')', depth);
    const bool defined = define(world, "N%zu=%s", depth, text.data);
    buffer_free(&text);
    return defined;
}

static void length_and_nesting_work_up_to_their_limits(void **state) {
    World *world = *state;
    assert_true(define_nested(world, FORMULA_NESTING_MAX));
    assert_value(task_value(world, world_add(world, 10, 1, "a"), "N32"), 34, 0);
    assert_false(define_nested(world, FORMULA_NESTING_MAX + 1));
    assert_mentions(world->error.message, "more than 32 deep");
    assert_true(define(world, "LONG=%*d", FORMULA_LENGTH_MAX, 1));
    assert_false(define(world, "LONGER=%*d", FORMULA_LENGTH_MAX + 1, 1));
    assert_mentions(world->error.message, "longer than 4096");
    assert_false(define(world, "N%0*d=1", FORMULA_NAME_MAX, 0));
    assert_mentions(world->error.message, "longer than 64");
}

static void formulas_that_double_at_each_level_are_stopped(void **state) {
    World *world = *state;
    assert_true(define(world, "D0=1"));
    int level = 1;
    while (level < 30 && define(world, "D%d=D%d+D%d", level, level - 1, level - 1))
        level++;
    assert_int_equal(level, 11);
    assert_mentions(world->error.message, "more than 4096 terms");
    assert_value(task_value(world, world_add(world, 10, 1, "a"), "D10"), 1024, 0);
}

static void formulas_and_events_are_limited_in_number(void **state) {
    World *world = *state;
    for (int i = 0; i < EVENT_MAX - EVENT_BUILTIN_COUNT; i++)
        assert_true(define(world, "E%d={%d}", i, i + 1));
    assert_false(define(world, "E={100}"));
    assert_mentions(world->error.message, "more than 49 added events");
    for (int i = 0; i < FORMULAS_MAX && define(world, "F%d=1", i); i++)
        continue;
    assert_mentions(world->error.message, "more than 256 formulas");
}

static void two_spellings_of_an_event_share_its_count(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    count_event(task, EVENT_BUILTIN_COUNT, 21, 0);
    assert_value(evaluate(world, task, "{7}+{07}"), 42, 0);
    Wants wants = {0};
    assert_true(define(world, "W={7}/IPC+M_SWAP"));
    column_add_wants(catalog_find(&world->catalog, "W", &world->error), &wants);
    assert_int_equal(wants.sources, SOURCE_SWAP);
    assert_int_equal(wants.events, event_bit(EVENT_BUILTIN_COUNT) | event_bit(EVENT_CYCLES) |
                                       event_bit(EVENT_INSTRUCTIONS));
}

static void the_notes_of_operands_pass_to_the_result(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    count_event(task, EVENT_CYCLES, 6, NOTE_SCALED);
    count_event(task, EVENT_BRANCHES, 4, NOTE_PARTIAL);
    count_event(task, EVENT_L1D_READS, 0, NOTE_NOT_COUNTED);
    assert_value(evaluate(world, task, "CYCLES-BRANCHES"), 2, NOTE_SCALED | NOTE_PARTIAL);
    assert_int_equal(evaluate(world, task, "CYCLES+0*L1D_READS").notes, NOTE_NOT_COUNTED);
    assert_int_equal(evaluate(world, task, "L1D_READS/0").notes, NOTE_NOT_COUNTED);
    assert_true(value_missing(evaluate(world, task, "1/(1e300*1e300)")));
}

static void seconds_is_the_time_that_the_operands_cover(void **state) {
    World *world = *state;
    Task *task = world_add(world, 10, 1, "a");
    count_event(task, EVENT_CYCLES, 400, 0);
    count_event(task, EVENT_CYCLES, 100, 0);
    for (world->mode = 0; world->mode < COUNTS_MODE_COUNT; world->mode++)
        assert_value(evaluate(world, task, "CYCLES/SECONDS"), 50, 0);
}

static void a_newcomers_faults_count_from_its_start_and_its_events_from_attaching(void **state) {
    World *world = *state;
    world->mode = COUNTS_TOTAL;
    Task *task = world_add(world, 10, 1, "a");
    task->key.start_ticks = 99700;
    task->counted_since = world->snapshot.now - 2;
    usage_add_interval(&task->usage, ACTIVITY_FAULTS, 300, 0, true);
    count_event(task, EVENT_CYCLES, 200, 0);
    assert_value(evaluate(world, task, "PAGE_FAULTS/SECONDS"), 100, 0);
    assert_value(evaluate(world, task, "CYCLES/SECONDS"), 100, 0);
    /* A refresh finds it a moment after taking the time. */
    task->counted_since = world->snapshot.now + 0.001;
    assert_value(evaluate(world, task, "SECONDS+0*CYCLES"), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(operators_bind_as_in_arithmetic),
        WORLD_TEST(an_error_points_at_the_place),
        WORLD_TEST(formulas_name_each_other_in_any_order_and_hide_built_in_columns),
        WORLD_TEST(a_cycle_is_refused),
        WORLD_TEST(length_and_nesting_work_up_to_their_limits),
        WORLD_TEST(formulas_that_double_at_each_level_are_stopped),
        WORLD_TEST(formulas_and_events_are_limited_in_number),
        WORLD_TEST(two_spellings_of_an_event_share_its_count),
        WORLD_TEST(the_notes_of_operands_pass_to_the_result),
        WORLD_TEST(seconds_is_the_time_that_the_operands_cover),
        WORLD_TEST(a_newcomers_faults_count_from_its_start_and_its_events_from_attaching),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
