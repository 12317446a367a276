#include "base/nearest.h"
#include "base/number.h"
#include "base/string_list.h"
#include "base/text.h"
#include "model_support.h"

#include <locale.h>

#define BAD "\xEF\xBF\xBD"

static void controls_and_invalid_bytes_are_replaced(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"größe 渲染 😀", "größe 渲染 😀"},
        {"\x1B[2J\n\t\x7F", BAD "[2J" BAD BAD BAD},
        {"\xC2\x9B", BAD},                     /* CSI as one character. */
        {"\xE2\x80\x8F", BAD},                 /* Right-to-left mark. */
        {"\xC0\xAF", BAD BAD},                 /* Overlong. */
        {"\xED\xA0\x80", BAD BAD BAD},         /* A surrogate. */
        {"\xF4\x90\x80\x80", BAD BAD BAD BAD}, /* Past U+10FFFF. */
        {"x\xE6\xB8", "x" BAD BAD},
        {"\xE6x\xFF", BAD "x" BAD},
    };
    Buffer out = {0};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        buffer_truncate(&out, 0);
        text_clean(&out, cases[i][0]);
        assert_string_equal(out.data, cases[i][1]);
    }
    buffer_free(&out);
}

static void every_character_survives_encoding_and_decoding(void **state) {
    (void)state;
    Buffer out = {0};
    for (uint32_t character = 1; character <= 0x10FFFF; character++) {
        if (character >= 0xD800 && character <= 0xDFFF)
            continue;
        buffer_truncate(&out, 0);
        text_append(&out, character);
        const char *next = out.data;
        assert_int_equal(text_next(&next), character);
        assert_ptr_equal(next, out.data + out.length);
    }
    buffer_free(&out);
}

static void width_counts_cells_and_ascii_stands_in_without_unicode(void **state) {
    (void)state;
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        skip();
    assert_int_equal(text_width("渲染e\xCC\x81\x1B", true), 6);
    Buffer out = {0};
    assert_int_equal(text_show(&out, "渲染 ö\n", false), 5);
    assert_string_equal(out.data, "?? ??");
    buffer_free(&out);
    assert_int_equal(text_wrap("渲染渲", 5, true), strlen("渲染"));
}

static void wrapping_breaks_at_a_space_and_always_advances(void **state) {
    (void)state;
    assert_int_equal(text_wrap("one two three", 9, false), 8);
    assert_int_equal(text_wrap("one two three", 7, false), 8);
    assert_int_equal(text_wrap("unbroken", 3, false), 3);
    assert_int_equal(text_wrap("fits", 4, false), 4);
    assert_int_equal(text_wrap("x", 0, false), 1);
    assert_int_equal(text_wrap("", 5, false), 0);
}

static void a_buffer_takes_formatted_text_of_any_length(void **state) {
    (void)state;
    Buffer out = {0};
    for (int width = 1; width < 300; width++) {
        const size_t before = out.length;
        buffer_format(&out, "%*d", width, 7);
        assert_int_equal(out.length, before + (size_t)width);
        assert_string_equal(out.data + out.length - 1, "7");
    }
    buffer_free(&out);
}

static void a_map_agrees_with_an_array_under_random_changes(void **state) {
    (void)state;
    enum { KEYS = 300 };
    void *expected[KEYS] = {0};
    Map map = {0};
    size_t count = 0;
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        const uint64_t key = random_below(&seed, KEYS);
        count -= expected[key] != NULL;
        expected[key] = random_below(&seed, 5) < 3 ? &expected[step % KEYS] : NULL;
        count += expected[key] != NULL;
        if (expected[key])
            map_put(&map, key * key, expected[key]);
        else
            map_remove(&map, key * key);
        assert_int_equal(map.count, count);
        for (uint64_t other = 0; other < KEYS; other++)
            assert_ptr_equal(map_get(&map, other * other), expected[other]);
    }
    map_clear(&map);
    for (uint64_t key = 0; key < KEYS; key++)
        assert_null(map_get(&map, key * key));
    map_free(&map);
}

static void only_a_whole_number_in_range_is_accepted(void **state) {
    (void)state;
    Error error;
    int64_t number = 0;
    assert_true(number_parse("-20", -20, 19, &number, &error));
    assert_int_equal(number, -20);
    assert_true(number_parse("010", -20, 19, &number, &error));
    assert_int_equal(number, 10);
    static const char *const wrong[] = {"",    "-",   "20", "-21", "1.0",
                                        "1e1", "0x1", " 1", "1 ",  "--1"};
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        assert_false(number_parse(wrong[i], -20, 19, &number, &error));
        assert_mentions(error.message, "from -20 to 19");
    }
    assert_false(number_parse("9223372036854775808", 0, INT64_MAX, &number, &error));
}

static void a_delay_is_in_tenths_unless_it_has_a_unit(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int32_t milliseconds;
    } right[] = {{"15", 1500},  {"250ms", 250}, {"0.5s", 500},
                 {".29s", 290}, {"0.01s", 10},  {"86400s", 86400000}};
    static const char *const wrong[][2] = {
        {"0.5", "write 0.5s"},      {"0", "out of range"},   {"9ms", "out of range"},
        {"86401s", "out of range"}, {"0,5s", "not a delay"}, {"-1", "not a delay"},
        {"s", "not a delay"},       {"1e3s", "not a delay"}, {"inf", "not a delay"},
    };
    Error error;
    int32_t milliseconds = 0;
    for (size_t i = 0; i < LENGTH(right); i++) {
        assert_true(number_parse_delay(right[i].text, &milliseconds, &error));
        assert_int_equal(milliseconds, right[i].milliseconds);
    }
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        assert_false(number_parse_delay(wrong[i][0], &milliseconds, &error));
        assert_mentions(error.message, wrong[i][1]);
    }
}

static void a_slip_or_an_abbreviation_finds_its_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"cylces", "CYCLES"},      {"IPX", "IPC"},
        {"instr", "INSTRUCTIONS"}, {"L1D_MISSES", "L1D_READ_MISSES"},
        {"CPU", "PERCENT_CPU"},    {"CACHE_MISSESS", "CACHE_MISSES"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Nearest nearest = {.typed = cases[i][0]};
        for (size_t j = 0; j < column_table_count; j++)
            nearest_offer(&nearest, column_table[j].name);
        assert_string_equal(nearest.name, cases[i][1]);
    }
}

static void commas_inside_braces_do_not_split_a_list(void **state) {
    (void)state;
    StringList list = {0};
    string_list_split(&list, " PID,,{cpu/event=1,umask=2/}\tIPC {open,");
    assert_int_equal(list.count, 4);
    assert_string_equal(list.items[1], "{cpu/event=1,umask=2/}");
    assert_string_equal(list.items[3], "{open,");
    string_list_free(&list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_invalid_bytes_are_replaced),
        cmocka_unit_test(every_character_survives_encoding_and_decoding),
        cmocka_unit_test(width_counts_cells_and_ascii_stands_in_without_unicode),
        cmocka_unit_test(wrapping_breaks_at_a_space_and_always_advances),
        cmocka_unit_test(a_buffer_takes_formatted_text_of_any_length),
        cmocka_unit_test(a_map_agrees_with_an_array_under_random_changes),
        cmocka_unit_test(only_a_whole_number_in_range_is_accepted),
        cmocka_unit_test(a_delay_is_in_tenths_unless_it_has_a_unit),
        cmocka_unit_test(a_slip_or_an_abbreviation_finds_its_name),
        cmocka_unit_test(commas_inside_braces_do_not_split_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
