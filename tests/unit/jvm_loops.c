/* Which instructions of a compiled Java method are given to the loop of a poll. */
#include "model_support.h"
#include "runtimes/jvm/loops.h"

#define NOP "\x90"
#define POLL "\x85\x02" /* test [rdx], eax */
#define CALL "\xE8\x00\x10\x00\x00"
#define BRANCH(by) "\x75" by /* jne, from its own end */

/* `places` has a letter for each poll, in order. `expected` has, for each byte of the code, the
 * letter of the poll whose loop it is in, or a dot. */
static void assert_loops(const char *code, const char *places, const char *expected) {
    Error error;
    InstructionDecoder *decoder = instruction_decoder_open(INSTRUCTIONS_X86_64, &error);
    if (!decoder) {
        skip();
        return;
    }
    bool after_call[64] = {0};
    char actual[64] = "";
    JvmListing listing = {{code, strlen(expected)}, .after_call = after_call};
    for (uint32_t at = 0; at < listing.code.size; at++) {
        actual[at] = '.';
        after_call[at + sizeof CALL - 1] = code[at] == CALL[0];
        if (!jvm_is_poll(bytes_from(listing.code, at)))
            continue;
        listing.polls[listing.poll_count] = (JvmPoll){at, (uint8_t)places[listing.poll_count]};
        listing.poll_count++;
    }
    size_t count = 0;
    JvmLoopRange *ranges = jvm_find_loops(decoder, &listing, &count);
    decoder->close(decoder);
    for (size_t i = 0; i < count; i++)
        memset(actual + ranges[i].start, places[ranges[i].poll], ranges[i].end - ranges[i].start);
    free(ranges);
    assert_string_equal(actual, expected);
}

static void each_instruction_is_in_its_innermost_loop(void **state) {
    (void)state;
    assert_loops(NOP NOP NOP POLL BRANCH("\xFB") POLL BRANCH("\xF6") NOP, "ab", ".baaaaabbbb.");
}

static void an_outer_loop_without_a_poll_is_not_given_to_the_inner_one(void **state) {
    (void)state;
    assert_loops(NOP NOP POLL BRANCH("\xFB") NOP BRANCH("\xF7"), "a", ".aaaaa...");
}

static void a_counted_loop_has_the_poll_that_follows_it(void **state) {
    (void)state;
    assert_loops(NOP BRANCH("\xFD") POLL NOP BRANCH("\xFD") POLL, "ab", "aaa..bbb..");
}

static void a_poll_that_was_copied_out_of_its_loop_is_ignored(void **state) {
    (void)state;
    assert_loops(NOP POLL NOP POLL BRANCH("\xFB") BRANCH("\xF6"), "aa", "...aaaaa..");
}

static void a_loop_with_polls_of_two_places_has_neither(void **state) {
    (void)state;
    assert_loops(NOP POLL POLL BRANCH("\xF9"), "ab", ".......");
}

static void no_loop_leads_through_a_call(void **state) {
    (void)state;
    assert_loops(POLL CALL BRANCH("\xF7"), "a", ".........");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_is_in_its_innermost_loop),
        cmocka_unit_test(an_outer_loop_without_a_poll_is_not_given_to_the_inner_one),
        cmocka_unit_test(a_counted_loop_has_the_poll_that_follows_it),
        cmocka_unit_test(a_poll_that_was_copied_out_of_its_loop_is_ignored),
        cmocka_unit_test(a_loop_with_polls_of_two_places_has_neither),
        cmocka_unit_test(no_loop_leads_through_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
