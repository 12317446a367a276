/* What the screen does to text that does not fit, or that its terminal cannot show. */
#include "base/text.h"
#include "table/verdict/chain.h"
#include "ui/profile/short_name.h"
#include "ui/term/console.h"
#include "ui/widgets/wording.h"

#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void assert_short(const char *name, int room, const char *expected) {
    Buffer text = {0};
    short_name_fit(&text, name, room, true);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void a_long_name_loses_arguments_then_templates_then_namespaces(void **state) {
    (void)state;
    const char *name = "v8::internal::Json::Write<std::pair<int, long>, true>(char const*, int)";
    assert_short(name, 80, name);
    assert_short(name, 60, "v8::internal::Json::Write<std::pair<int, long>, true>");
    assert_short(name, 30, "v8::internal::Json::Write");
    assert_short(name, 24, "internal::Json::Write");
    assert_short(name, 11, "Json::Write");
    assert_short(name, 3, "Write");
}

static void brackets_that_belong_to_a_name_stay(void **state) {
    (void)state;
    assert_short("ns::Less::operator()(int, int)", 16, "Less::operator()");
    assert_short("ns::operator<<(Stream&, List<int> const&)", 20, "ns::operator<<");
    assert_short("ns::Pointer<int>::operator->()", 20, "Pointer::operator->");
    assert_short("(anonymous namespace)::parse(int)", 20, "parse");
    assert_short("main.(*Server).handle", 10, "main.(*Server).handle");
    assert_short("<Map<K> as core::Hash>::hash", 8, "hash");
    assert_short("call<fn(u8) -> u8>", 8, "call");
    assert_short("unclosed(int, List<int", 8, "unclosed(int, List<int");
    assert_short("ends_in::", 4, "ends_in::");
    assert_short("", -1, "");
}

static void assert_clauses(int width, const char *expected) {
    Canvas canvas = {.unicode = true};
    canvas_reset(&canvas, width, 1);
    Pen pen = canvas_pen(&canvas, (Rect){0, 0, width, 1}, 0);
    wording_write_clauses(&pen, LOOK_PLAIN, "it takes more; use sudo, or setcap a,b");
    Buffer line = {0};
    for (int x = 0; x < pen.x; x++)
        text_append(&line, canvas.glyphs[x].character);
    assert_string_equal(buffer_text(&line), expected);
    buffer_free(&line);
    canvas_free(&canvas);
}

static void a_sentence_is_shortened_by_whole_clauses(void **state) {
    (void)state;
    assert_clauses(39, "it takes more; use sudo, or setcap a,b.");
    assert_clauses(38, "it takes more; use sudo.");
    assert_clauses(23, "it takes more.");
    assert_clauses(8, "it take…");
}

static void assert_chain(const Chain *chain, Bound bound, WordsLength length,
                         const char *expected) {
    Buffer text = {0};
    chain_add_sentence(&text, chain, bound, length);
    assert_string_equal(text.data, expected);
    buffer_free(&text);
}

static void a_shortened_sentence_keeps_its_system_call(void **state) {
    (void)state;
    Extras syncs = {.cause = SLEEP_DISK,
                    .cause_percent = 80,
                    .cause_call = "fdatasync",
                    .cause_object = "/db/wal"};
    Extras waits = {
        .cause = SLEEP_SOCKET, .cause_percent = 95, .cause_pid = 2, .cause_name = "postgres"};
    Task server = {.key.pid = 2, .process = &server, .extras = &syncs};
    Task client = {.key.pid = 1, .process = &client, .extras = &waits};
    const Chain alone = {{{&server, LINK_STATE_CAUSE}}, 1};
    assert_chain(&alone, BOUND_DISK, WORDS_FULL,
                 "Waits 80% of the time for disk in fdatasync on /db/wal");
    assert_chain(&alone, BOUND_DISK, WORDS_SHORT,
                 "Waits 80% of the time for disk in fdatasync on wal");
    assert_chain(&alone, BOUND_DISK, WORDS_SHORTER, "Waits 80% for disk in fdatasync");
    const Chain both = {{{&client, LINK_STATE_CAUSE}, {&server, LINK_STATE_CAUSE}}, 2};
    assert_chain(&both, BOUND_BLOCKED, WORDS_SHORTER,
                 "Waits 95% for postgres (2), which waits for disk in fdatasync");
    assert_chain(&both, BOUND_BLOCKED, WORDS_SHORTEST,
                 "Waits 95% for postgres (2), which waits in fdatasync");
    syncs.cause_call = NULL;
    assert_chain(&both, BOUND_BLOCKED, WORDS_SHORTEST,
                 "Waits 95% for postgres (2), which waits for disk");
}

static void the_console_gets_dots_for_braille_and_keeps_letters(void **state) {
    (void)state;
    assert_int_equal(console_character(U'⣀'), '.');
    assert_int_equal(console_character(U'⠉'), '\'');
    assert_int_equal(console_character(U'⣿'), ':');
    assert_int_equal(console_character(U'é'), U'é');
}

int main(void) {
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_name_loses_arguments_then_templates_then_namespaces),
        cmocka_unit_test(brackets_that_belong_to_a_name_stay),
        cmocka_unit_test(a_sentence_is_shortened_by_whole_clauses),
        cmocka_unit_test(a_shortened_sentence_keeps_its_system_call),
        cmocka_unit_test(the_console_gets_dots_for_braille_and_keeps_letters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
