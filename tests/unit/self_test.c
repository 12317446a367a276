/* With the arguments LOOP L1 L2 it runs that loop instead, for caches of those sizes in KiB, and
 * prints what the self-test would expect of it. self_test.bats does so under cachegrind. */
#include "model_support.h"

#include "model/check.h"
#include "platform/loop_child.h"
#include "selftest/loops.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const CacheSizes caches = {64, 32 << 10, 512 << 10};

static CheckResult judge(const Check *check, double times, Notes notes) {
    const LoopFacts loop = loop_facts(check->loop, &caches);
    CheckResult result = {.check = check};
    check_judge(&result, &loop, (Value){times * loop.amounts[check->amount], notes});
    return result;
}

static void every_check_passes_its_target_and_has_an_amount(void **state) {
    (void)state;
    for (const Check *check = check_table; check < check_table + check_count; check++) {
        assert_true(*check->column == '{' || column_find_builtin(check->column));
        assert_true(!check->given || column_find_builtin(check->given));
        assert_true(judge(check, 0, 0).bounds.high > 0);
        assert_int_equal(judge(check, check->tolerance->target, 0).outcome, CHECK_PASSED);
        assert_int_equal(
            judge(check, check->tolerance->target, NOTES_ESTIMATE ^ NOTE_PARTIAL).outcome,
            CHECK_PASSED);
    }
}

static void marks_widen_the_bounds_but_never_excuse_nothing_or_double(void **state) {
    (void)state;
    const Check *instructions = check_table;
    const Notes marks[] = {NOTE_APPROXIMATE, NOTE_SCALED, NOTE_APPROXIMATE | NOTE_SCALED};
    assert_int_equal(judge(instructions, 1.1, 0).outcome, CHECK_FAILED);
    for (size_t i = 0; i < LENGTH(marks); i++) {
        assert_int_equal(judge(instructions, 1.1, marks[i]).outcome, CHECK_PASSED);
        assert_int_equal(judge(instructions, 0, marks[i]).outcome, CHECK_FAILED);
        assert_int_equal(judge(instructions, 2, marks[i]).outcome, CHECK_FAILED);
    }
}

static void what_was_not_wholly_counted_gives_its_reason(void **state) {
    (void)state;
    CheckResult result = judge(check_table, 1, NOTE_DENIED);
    assert_string_equal(check_result_name(&result), "denied");
    result = judge(check_table, 0.5, NOTE_PARTIAL | NOTE_APPROXIMATE);
    assert_string_equal(check_result_name(&result), "partial");
}

static void an_exact_count_that_is_wrong_gets_no_second_chance(void **state) {
    (void)state;
    CheckResult result = judge(check_table, 0.5, 0);
    assert_false(check_deserves_retry(&result));
    result = judge(check_table, 0.5, NOTE_SCALED);
    assert_true(check_deserves_retry(&result));
}

static int run_loop(const char *name, const CacheSizes *sizes) {
    LoopId id = 0;
    while (id < LOOP_COUNT && strcmp(loop_table[id].name, name) != 0)
        id++;
    LoopMemory area = {0};
    if (id == LOOP_COUNT || !loop_table[id].code || !loop_map(&loop_table[id], sizes, &area))
        return 1;
    loop_table[id].code(&area, loop_table[id].rounds);
    const LoopFacts facts = loop_facts(id, sizes);
    const double *amounts = facts.amounts;
    printf("%.0f %.0f %.0f %.0f %.0f %.0f %.0f\n", amounts[AMOUNT_INSTRUCTIONS],
           amounts[AMOUNT_BRANCHES], amounts[AMOUNT_MISPREDICTIONS], amounts[AMOUNT_READS],
           amounts[AMOUNT_WRITES], amounts[AMOUNT_L1_MISSES], amounts[AMOUNT_L2_MISSES]);
    return 0;
}

int main(int count, char **arguments) {
    if (count == 4)
        return run_loop(arguments[1], &(CacheSizes){64, strtoul(arguments[2], NULL, 10) << 10,
                                                    strtoul(arguments[3], NULL, 10) << 10});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_check_passes_its_target_and_has_an_amount),
        cmocka_unit_test(marks_widen_the_bounds_but_never_excuse_nothing_or_double),
        cmocka_unit_test(what_was_not_wholly_counted_gives_its_reason),
        cmocka_unit_test(an_exact_count_that_is_wrong_gets_no_second_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
