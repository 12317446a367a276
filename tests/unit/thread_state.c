/* What scripted readings of threads come to. */
#include "proc/threads/thread_state.h"
#include "model_support.h"

enum { MS = 1000000, PROCESS = 10, WORKER = 11 };

typedef struct {
    Entry *process, *threads[2];
    ThreadSet set;
} Crew;

static ThreadReading reading_of(int32_t tid, uint64_t ran_ms, uint64_t switches, char state) {
    ThreadReading reading = {.tid = tid, .kind = READING_WITH_STAT, .stat.state = state};
    reading.counts[ACTIVITY_CPU].raw = ran_ms * MS;
    reading.counts[ACTIVITY_SWITCHES].raw = switches;
    return reading;
}

/* One second passes. */
static void take(Entry *thread, ThreadReading reading) {
    entry_begin_interval(thread, thread->read_at + 1);
    thread_take(thread, &reading, true);
    entry_edit(thread)->state[0] = reading.stat.state;
    entry_edit(thread)->known |= SOURCE_STAT;
}

static Value delta_of(const Entry *entry, ActivityId id) {
    const Activity *activity = task_activity(entry->task, id);
    return (Value){activity->delta, activity->notes};
}

static int crew_open(void **state) {
    Crew *crew = *state = alloc_array(1, sizeof *crew);
    crew->process = entry_new(PROCESS, NULL, 0);
    crew->process->threads = &crew->set;
    crew->set =
        (ThreadSet){.entries = {crew->threads, 2, 2}, .sources = SOURCE_SWITCHES, .clock = 5};
    for (int32_t i = 0; i < 2; i++)
        take(crew->threads[i] = entry_new(PROCESS + i, crew->process, 0),
             reading_of(PROCESS + i, 100, 10, 'S'));
    return 0;
}

static int crew_close(void **state) {
    Crew *crew = *state;
    entry_free(crew->threads[0]);
    entry_free(crew->threads[1]);
    entry_free(crew->process);
    free(crew);
    return 0;
}

static void only_what_can_have_changed_is_read(void **state) {
    Crew *crew = *state;
    assert_int_equal(threads_choose_extent(&crew->set, SOURCE_SWITCHES, 5, false), EXTENT_NONE);
    assert_int_equal(threads_choose_extent(&crew->set, SOURCE_SWITCHES, 6, false), EXTENT_ACTIVE);
    assert_int_equal(threads_choose_extent(&crew->set, SOURCE_SWITCHES, 5, true), EXTENT_ALL);
    assert_int_equal(threads_choose_extent(&crew->set, SOURCE_IO, 5, false), EXTENT_ALL);
    const RawCount same = {.raw = 100 * MS};
    assert_false(thread_needs_reading(crew->threads[1], EXTENT_ACTIVE, same));
    assert_true(thread_needs_reading(crew->threads[1], EXTENT_ACTIVE, (RawCount){.raw = 101 * MS}));
    assert_true(thread_needs_reading(NULL, EXTENT_ACTIVE, same));
    entry_edit(crew->threads[1])->state[0] = 'R';
    assert_int_equal(threads_choose_extent(&crew->set, SOURCE_SWITCHES, 5, false), EXTENT_ACTIVE);
    assert_true(thread_needs_reading(crew->threads[1], EXTENT_ACTIVE, same));
}

static void a_reused_id_shows_in_the_start_time_or_the_run_time(void **state) {
    Crew *crew = *state;
    ThreadReading reading = reading_of(WORKER, 200, 0, 'S');
    assert_int_equal(thread_identify(crew->threads[1], &reading), IDENTITY_SAME);
    reading.stat.start_ticks = 7;
    assert_int_equal(thread_identify(crew->threads[1], &reading), IDENTITY_SUCCESSOR);
    reading = reading_of(WORKER, 99, 0, 'S');
    reading.kind = READING_COUNTS;
    assert_int_equal(thread_identify(crew->threads[1], &reading), IDENTITY_SUCCESSOR);
    reading.kind = READING_GONE;
    assert_int_equal(thread_identify(crew->threads[1], &reading), IDENTITY_GONE);
}

static void a_process_sums_its_threads_and_marks_a_missing_one(void **state) {
    Crew *crew = *state;
    threads_sum(crew->process, SOURCE_SWITCHES, 0);
    assert_value(delta_of(crew->process, ACTIVITY_SWITCHES), 0, NOTE_PENDING);
    take(crew->threads[0], reading_of(PROCESS, 110, 13, 'S'));
    take(crew->threads[1], reading_of(WORKER, 150, 14, 'S'));
    threads_sum(crew->process, SOURCE_SWITCHES, 0);
    assert_value(delta_of(crew->process, ACTIVITY_SWITCHES), 7, 0);
    assert_value(delta_of(crew->process, ACTIVITY_READ), 0, NOTE_PENDING);
    ThreadReading refused = reading_of(WORKER, 160, 0, 'S');
    refused.counts[ACTIVITY_SWITCHES].notes = NOTE_DENIED;
    take(crew->threads[1], refused);
    threads_sum(crew->process, SOURCE_SWITCHES, 0);
    assert_value(delta_of(crew->process, ACTIVITY_SWITCHES), 3, NOTE_PARTIAL);
}

static void a_wait_is_credited_while_it_lasts_and_not_again_when_it_ends(void **state) {
    Entry *thread = ((Crew *)*state)->threads[1];
    take(thread, reading_of(WORKER, 200, 0, 'R'));
    take(thread, reading_of(WORKER, 200, 0, 'R'));
    assert_value(delta_of(thread, ACTIVITY_WAIT), 1, 0);
    ThreadReading served = reading_of(WORKER, 700, 0, 'R');
    served.counts[ACTIVITY_WAIT].raw = 1250 * MS;
    take(thread, served);
    assert_value(delta_of(thread, ACTIVITY_WAIT), 0.25, 0);
}

static void a_thread_that_may_have_been_swapped_keeps_its_total_as_a_lower_bound(void **state) {
    Entry *thread = ((Crew *)*state)->threads[0];
    take(thread, reading_of(PROCESS, 110, 30, 'S'));
    entry_begin_interval(thread, thread->read_at + 1);
    thread_forget_readings(thread);
    const ThreadReading other = reading_of(PROCESS, 900, 500, 'S');
    thread_take(thread, &other, true);
    const Activity *switches = task_activity(thread->task, ACTIVITY_SWITCHES);
    assert_value(((Value){switches->total, switches->total_notes}), 20, NOTE_PARTIAL);
    assert_value(delta_of(thread, ACTIVITY_SWITCHES), 0, NOTE_PENDING);
}

static void the_clock_shows_the_time_of_threads_that_are_not_listed(void **state) {
    (void)state;
    ThreadReading readings[] = {reading_of(PROCESS, 30, 0, 'S'), reading_of(WORKER, 50, 0, 'S')};
    assert_int_equal(threads_unlisted_time(readings, 2, 100 * MS), 20 * MS);
    readings[1].kind = READING_GONE;
    assert_int_equal(threads_unlisted_time(readings, 2, 100 * MS), 70 * MS);
    readings[0].in_ticks = true;
    assert_int_equal(threads_unlisted_time(readings, 2, 100 * MS), 0);
}

static void only_a_sure_rise_of_that_time_counts(void **state) {
    (void)state;
    ThreadSet threads = {0};
    /* No thread has ended, so however loose the reading was, any later lead is news. */
    assert_false(threads_update_unlisted_time(&threads, 0, 50));
    assert_true(threads_update_unlisted_time(&threads, 10, 40));
    /* Closer readings of the same lead. */
    assert_false(threads_update_unlisted_time(&threads, 20, 45));
    assert_false(threads_update_unlisted_time(&threads, 30, 30));
    /* A reading that failed changes nothing. */
    assert_false(threads_update_unlisted_time(&threads, 0, 0));
    assert_false(threads_update_unlisted_time(&threads, 30, 60));
    assert_true(threads_update_unlisted_time(&threads, 31, 31));
}

#define CREW_TEST(test) cmocka_unit_test_setup_teardown(test, crew_open, crew_close)

int main(void) {
    const struct CMUnitTest tests[] = {
        CREW_TEST(only_what_can_have_changed_is_read),
        CREW_TEST(a_reused_id_shows_in_the_start_time_or_the_run_time),
        CREW_TEST(a_process_sums_its_threads_and_marks_a_missing_one),
        CREW_TEST(a_wait_is_credited_while_it_lasts_and_not_again_when_it_ends),
        CREW_TEST(a_thread_that_may_have_been_swapped_keeps_its_total_as_a_lower_bound),
        cmocka_unit_test(the_clock_shows_the_time_of_threads_that_are_not_listed),
        cmocka_unit_test(only_a_sure_rise_of_that_time_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
