/* Which command lines of `java` turn a flag on. */
#include "model_support.h"
#include "runtimes/jvm/command_line.h"

/* `words` has a space after each word. */
static bool sets_flag(const char *words) {
    char line[128];
    const size_t size = strlen(words);
    for (size_t i = 0; i < size; i++)
        line[i] = words[i] == ' ' ? '\0' : words[i];
    return jvm_command_line_sets((Bytes){line, size}, "Flag");
}

static void the_last_option_for_the_flag_counts(void **state) {
    (void)state;
    assert_true(sets_flag("java -XX:-Flag -XX:+Flag Main "));
    assert_false(sets_flag("java -XX:+Flag -XX:-Flag Main "));
    assert_false(sets_flag("java -XX:+Flags Main "));
    assert_false(sets_flag(""));
}

static void the_value_of_an_option_is_not_the_main_class(void **state) {
    (void)state;
    assert_true(sets_flag("java -cp a.jar --add-opens b/c=d @options -XX:+Flag Main "));
    assert_true(sets_flag("java --enable-preview -XX:+Flag Main "));
}

static void the_arguments_of_the_program_do_not_count(void **state) {
    (void)state;
    assert_false(sets_flag("java Main -XX:+Flag "));
    assert_false(sets_flag("java -jar a.jar -XX:+Flag "));
    assert_false(sets_flag("java --enable-preview Main -XX:+Flag "));
    assert_false(sets_flag("java --module a/Main -XX:+Flag "));
    assert_false(sets_flag("java --module=a/Main -XX:+Flag "));
}

static void a_word_that_was_cut_off_does_not_count(void **state) {
    (void)state;
    assert_false(sets_flag("java -XX:+Flag"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_option_for_the_flag_counts),
        cmocka_unit_test(the_value_of_an_option_is_not_the_main_class),
        cmocka_unit_test(the_arguments_of_the_program_do_not_count),
        cmocka_unit_test(a_word_that_was_cut_off_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
