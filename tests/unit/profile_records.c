/* From the bytes in the rings to the rows of a profile, with no kernel and no files. */
#include "profile_fixture.h"

#include "report/profile/writers.h"

static void shares_are_weighted_by_period(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "/a");
    put_sample(&fixture->bytes, 2, 0x1010, 5);
    put_sample(&fixture->bytes, 3, 0x1010, 5);
    put_sample(&fixture->bytes, 4, 0x1020, 90);
    drain(fixture);
    assert_rows(fixture, "a+0x20 1 90%, a+0x10 2 10%");
    assert_int_equal(fixture->profile->samples, 3);
}

static void a_sample_belongs_to_what_was_mapped_at_its_time_on_any_ring(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "/a");
    put_mapping(&fixture->bytes, 3, 0x1000, 0x100, "/b");
    write_ring(fixture, 1);
    put_sample(&fixture->bytes, 2, 0x1010, 3);
    put_sample(&fixture->bytes, 4, 0x1010, 1);
    drain(fixture);
    assert_rows(fixture, "a+0x10 1 75%, b+0x10 1 25%");
}

static void records_that_wrap_around_the_ring_are_whole(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "/a");
    for (uint64_t i = 0; i < 200; i++) {
        put_sample(&fixture->bytes, 2 + i, 0x1010, 1);
        drain(fixture);
    }
    assert_rows(fixture, "a+0x10 200 100%");
}

static void samples_from_before_the_maps_are_named_when_they_come(void **state) {
    Fixture *fixture = *state;
    put_sample(&fixture->bytes, 1, 0x1010, 3);
    put_sample(&fixture->bytes, 2, 0x9000, 1);
    drain(fixture);
    fixture->maps = "1000-2000 r-xp 00004000 08:01 5 /a\n";
    assert_rows(fixture, "a+0x4010 1 75%, [unknown] 1 25%");
    assert_int_equal(fixture->notices, 0);
}

static void without_the_maps_samples_are_unknown_and_a_notice_says_why(void **state) {
    Fixture *fixture = *state;
    put_sample(&fixture->bytes, 1, 0x1010, 3);
    put_sample(&fixture->bytes, 2, 0x9000, 1);
    drain(fixture);
    assert_rows(fixture, "[unknown] 2 100%");
    assert_int_equal(fixture->notices, NOTICE_NO_MAPS);
}

static void lost_records_make_it_read_the_maps_again(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "/old");
    const uint64_t words[] = {EVENT_ID, 30, THREAD, 2, EVENT_ID};
    put_record(&fixture->bytes, PERF_RECORD_LOST, 0, words, sizeof words);
    put_sample(&fixture->bytes, 3, 0x1010, 1);
    drain(fixture);
    fixture->maps = "1000-2000 r-xp 00000000 08:01 5 /new\n";
    assert_rows(fixture, "new+0x10 1 100%");
}

static void maps_that_come_after_an_exec_name_nothing_from_before_it(void **state) {
    Fixture *fixture = *state;
    put_sample(&fixture->bytes, 1, 0x1010, 1);
    const uint64_t words[] = {THREAD, 0, THREAD, 2, EVENT_ID};
    put_record(&fixture->bytes, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, words, sizeof words);
    drain(fixture);
    fixture->maps = "1000-2000 r-xp 00000000 08:01 5 /new\n";
    assert_rows(fixture, "[unknown] 1 100%");
}

static void a_thread_with_two_events_is_counted_once(void **state) {
    Fixture *fixture = *state;
    for (uint64_t time = 0; time < 10; time++) {
        const uint64_t words[] = {0x10, THREAD, time, EVENT_ID + time % 2, 1};
        put_record(&fixture->bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, words,
                   sizeof words);
    }
    drain(fixture);
    assert_rows(fixture, "[kernel] 5 100%");
}

static void both_kinds_of_lost_record_are_added_up(void **state) {
    Fixture *fixture = *state;
    const uint64_t words[] = {EVENT_ID, 30, THREAD, 1, EVENT_ID};
    put_record(&fixture->bytes, PERF_RECORD_LOST, 0, words, sizeof words);
    put_record(&fixture->bytes, PERF_RECORD_LOST_SAMPLES, 0, words + 1, sizeof words - 8);
    drain(fixture);
    assert_rows(fixture, "");
    assert_int_equal(fixture->tasks.lost, 60);
}

static void jit_code_that_is_replaced_keeps_its_own_samples(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "//anon");
    put_sample(&fixture->bytes, 2, 0x1010, 3);
    drain(fixture);
    reply_to_all(fixture, "first");
    fixture->map_version++;
    code_check_perf_maps(&fixture->tasks.unwinder.code, false);
    reply_to_all(fixture, "");
    put_sample(&fixture->bytes, 3, 0x1010, 1);
    drain(fixture);
    reply_to_all(fixture, "second");
    assert_rows(fixture, "first 1 75%, second 1 25%");
}

static void a_perf_map_that_comes_later_names_the_samples_of_earlier_sets(void **state) {
    Fixture *fixture = *state;
    put_mapping(&fixture->bytes, 1, 0x1000, 0x100, "//anon");
    put_sample(&fixture->bytes, 2, 0x1010, 3);
    drain(fixture);
    assert_rows(fixture, "[jit] 1 100%");
    fixture->map_version++;
    code_check_perf_maps(&fixture->tasks.unwinder.code, false);
    reply_to_all(fixture, "late");
    assert_rows(fixture, "late 1 100%");
}

static void
code_is_evicted_once_its_process_has_ended_and_its_samples_keep_their_names(void **state) {
    Fixture *fixture = *state;
    const CodeCache *code = &fixture->tasks.unwinder.code;
    const size_t before = code->object_count;
    for (uint64_t run = 1; run <= 2; run++) {
        sampled_tasks_add_thread(&fixture->tasks, PID, PID, 0);
        put_mapping(&fixture->bytes, run * 10, 0x1000, 0x100, "/a");
        put_sample(&fixture->bytes, run * 10 + 1, 0x1010, 1);
        drain(fixture);
        reply_to_all(fixture, "");
        for (int sweep = 0; sweep < 5; sweep++)
            sampled_tasks_sweep(&fixture->tasks);
        assert_int_equal(code->address_count, 1);
        sampled_tasks_apply(&fixture->tasks, &(RingRecord){.kind = RECORD_THREAD_EXIT, PID, PID},
                            0);
        for (int sweep = 0; sweep < 8; sweep++) {
            sampled_tasks_end_round(&fixture->tasks, 0);
            sampled_tasks_sweep(&fixture->tasks);
        }
        assert_int_equal(code->object_count, before);
        assert_int_equal(code->address_count, 0);
    }
    assert_rows(fixture, "a+0x10 2 100%");
    assert_int_equal(fixture->forgotten, 2);
}

static void a_sample_has_its_task_time_and_data_address(void **state) {
    Fixture *fixture = *state;
    fixture->items[0].attributes.sample_type |= PERF_SAMPLE_ADDR;
    const uint64_t words[] = {0x10, THREAD, 2500000000, 0xDA7A, EVENT_ID, 9};
    put_record(&fixture->bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, words, sizeof words);
    sampled_tasks_apply(&fixture->tasks, &(RingRecord){RECORD_RENAME, PID, PID, .name = "t"}, 0);
    drain(fixture);
    reply_to_all(fixture, "clear_page");
    const SampleSet *set = fixture->tasks.unwinder.output.set;
    assert_int_equal(set->count, 1);
    const Sample *sample = set->samples;
    assert_true(sample->time == 2.5 && sample->data_address == 0xDA7A &&
                sample->weight.events == 9);
    assert_string_equal(sample->stack->location->name, "clear_page");
    assert_true(set->tasks[sample->task].process.pid == PID &&
                set->tasks[sample->task].thread == PID);
    assert_string_equal(set->tasks[sample->task].process_name, "t");
}

static void addresses_past_the_limit_are_counted_in_one_row(void **state) {
    Fixture *fixture = *state;
    for (uint64_t address = 0; address < CODE_ADDRESSES_MAX + 5; address++) {
        const RingRecord record = {RECORD_SAMPLE, PID, PID,
                                   .sample = {{.address = address, .mode = CPU_MODE_KERNEL}, 1}};
        sampled_tasks_apply(&fixture->tasks, &record, 0);
        reply_to_all(fixture, "");
    }
    assert_int_equal(fixture->tasks.unwinder.code.kernel->addresses.count, CODE_ADDRESSES_MAX);
    assert_rows(fixture, "[kernel] 400005 100%");
    assert_int_equal(fixture->notices, NOTICE_TOO_MUCH);
}

static void the_address_space_matches_a_plain_array_of_addresses(void **state) {
    (void)state;
    enum { SIZE = 64 };
    uint64_t offsets[SIZE] = {0};
    AddressSpace space = {0};
    unsigned seed = 1;
    for (uint64_t turn = 1; turn <= 2000; turn++) {
        const uint64_t start = (uint64_t)rand_r(&seed) % (SIZE - 8);
        const uint64_t end = start + 1 + (uint64_t)rand_r(&seed) % 8;
        assert_true(address_space_map(&space, (Region){start, end, turn * SIZE, NULL, 0}));
        for (uint64_t address = start; address < end; address++)
            offsets[address] = turn * SIZE + address - start;
        for (uint64_t address = 0; address < SIZE; address++) {
            const Region *region = address_space_find(&space, address);
            assert_int_equal(region ? address - region->start + region->offset : 0,
                             offsets[address]);
        }
    }
    address_space_free(&space);
}

static void the_reports_give_the_top_rows_and_keep_names_harmless(void **state) {
    (void)state;
    const HotFunction rows[] = {
        {.name = "tri\033ad", .object = "/a", .source = "a.c:4", .samples = 8, .percent = 80},
        {.name = "copy", .object = "/a", .source = "", .samples = 2, .percent = 20}};
    const Profile profile = {.pid = 42,
                             .target = "PID 42",
                             .event = "cpu-clock",
                             .scope = "user",
                             .fallback = "Fell back.",
                             .samples = 10,
                             .lost = 1,
                             .functions = rows,
                             .function_count = 2};
    Buffer out = {0};
    profile_json(&profile, 1, &out);
    assert_string_equal(out.data,
                        "{\"version\":1,\"pid\":42,\"event\":\"cpu-clock\",\"scope\":\"user\","
                        "\"precise\":0,\"samples\":10,\"lost\":1,\"fallback\":\"Fell back.\","
                        "\"functions\":[{\"name\":\"tri\\u001bad\",\"object\":\"/a\","
                        "\"source\":\"a.c:4\",\"samples\":8,\"percent\":80.00}]}\n");
    buffer_truncate(&out, 0);
    profile_text(&profile, 0, &out);
    assert_string_equal(out.data, "WARNING: Fell back.\n"
                                  "Hot spots of PID 42 on cpu-clock (user): 10 samples, 1 lost\n"
                                  "  SHARE  SAMPLES  FUNCTION  SOURCE  OBJECT\n"
                                  "  80.0%        8  tri?ad    a.c:4   /a\n"
                                  "  20.0%        2  copy      -       /a\n");
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(shares_are_weighted_by_period),
        TEST(a_sample_belongs_to_what_was_mapped_at_its_time_on_any_ring),
        TEST(records_that_wrap_around_the_ring_are_whole),
        TEST(samples_from_before_the_maps_are_named_when_they_come),
        TEST(without_the_maps_samples_are_unknown_and_a_notice_says_why),
        TEST(lost_records_make_it_read_the_maps_again),
        TEST(maps_that_come_after_an_exec_name_nothing_from_before_it),
        TEST(a_thread_with_two_events_is_counted_once),
        TEST(both_kinds_of_lost_record_are_added_up),
        TEST(jit_code_that_is_replaced_keeps_its_own_samples),
        TEST(a_perf_map_that_comes_later_names_the_samples_of_earlier_sets),
        TEST(code_is_evicted_once_its_process_has_ended_and_its_samples_keep_their_names),
        TEST(a_sample_has_its_task_time_and_data_address),
        TEST(addresses_past_the_limit_are_counted_in_one_row),
        TEST(the_address_space_matches_a_plain_array_of_addresses),
        TEST(the_reports_give_the_top_rows_and_keep_names_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
