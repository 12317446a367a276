/* What is played back is what was kept. */
#include "history_support.h"

#include "base/calendar.h"
#include "history/compression.h"
#include "history/decoder.h"

#include <math.h>
#include <time.h>

enum { FRAMES = 60, AMPLE = 1 << 30 };

static Feed *play(HistoryRing *ring, const Drifter *drifter, ReplayOptions options) {
    Feed *feed = replay_open(history_ring_frames(ring), options);
    feed->kind->want(feed, &drifter->needs);
    return feed;
}

static void expect_snapshot(const Feed *feed, const Buffer *expected) {
    Buffer played = describe(feed->snapshot, feed->events);
    assert_int_equal(played.length, expected->length);
    assert_memory_equal(played.data, expected->data, expected->length);
    buffer_free(&played);
}

static void random_snapshots_come_back_exactly_in_any_order(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        Drifter drifter;
        drifter_start(&drifter, seed);
        HistoryRing *ring = history_ring_open();
        Buffer expected[FRAMES];
        for (size_t i = 0; i < FRAMES; i++) {
            const Scene scene = drifter_next(&drifter);
            history_ring_add(ring, &scene, INFINITY, AMPLE);
            expected[i] = describe(&drifter.snapshot, &drifter.events);
        }
        Feed *feed = play(ring, &drifter, (ReplayOptions){0});
        Error error;
        for (size_t i = 0; i < FRAMES; i++) {
            assert_true(feed->kind->next(feed, &error));
            expect_snapshot(feed, &expected[i]);
        }
        assert_false(feed->kind->next(feed, &error));
        for (size_t i = 0; i < 5; i++) {
            const uint32_t place = 1 + pick(&drifter, FRAMES - 1);
            assert_true(feed->kind->seek(feed, (SeekGoal){SEEK_FROM, place + 1, 0}));
            expect_snapshot(feed, &expected[place]);
            assert_true(feed->kind->seek(feed, (SeekGoal){.kind = SEEK_BACK}));
            expect_snapshot(feed, &expected[place - 1]);
        }
        for (size_t i = 0; i < FRAMES; i++)
            buffer_free(&expected[i]);
        feed->kind->close(feed);
        history_ring_close(ring);
        drifter_free(&drifter);
    }
}

static void each_activity_and_source_has_a_name(void **state) {
    (void)state;
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        assert_non_null(schema_word(VOCABULARY_ACTIVITIES, id));
    for (size_t i = 0; i < column_table_count; i++)
        for (Sources rest = column_table[i].source; rest; rest &= rest - 1)
            assert_string_not_equal(schema_word(VOCABULARY_SOURCES, (size_t)__builtin_ctz(rest)),
                                    UNUSED_WORD);
}

/* The least that its frames can take: each compressed, if that can be done and helps. */
static size_t bytes_in(HistoryRing *ring) {
    FrameSource *source = history_ring_frames(ring);
    Compression *zstd = compression_open(COMPRESS_FOR_MEMORY, &(Error){0});
    Buffer bytes = {0};
    Buffer shrunk = {0};
    size_t sum = 0;
    for (FrameLabel label = {0};
         source->kind->read(source, label.number + 1, FRAMES_FORWARD, &label, &bytes);) {
        const bool helps =
            zstd && compression_shrink(zstd, &bytes, &shrunk) && shrunk.length < bytes.length;
        sum += helps ? shrunk.length : bytes.length;
    }
    buffer_free(&bytes);
    buffer_free(&shrunk);
    compression_close(zstd);
    return sum;
}

static void history_keeps_its_minutes_within_its_memory(void **state) {
    (void)state;
    enum { LIMIT = 600000 };
    Drifter drifter;
    drifter_start(&drifter, 1);
    HistoryRing *small = history_ring_open();
    HistoryRing *brief = history_ring_open();
    for (size_t i = 0; i < 700; i++) {
        const Scene scene = drifter_next(&drifter);
        history_ring_add(small, &scene, INFINITY, LIMIT);
        history_ring_add(brief, &scene, 100, AMPLE);
        assert_true(bytes_in(small) <= LIMIT);
        assert_true(history_ring_range(brief).first <= (i < 100 ? 1 : (int64_t)i - 98));
    }
    assert_true(bytes_in(small) > LIMIT / 2);
    assert_true(history_ring_range(brief).first > 300);
    Feed *feed = play(small, &drifter, (ReplayOptions){0});
    Buffer expected = describe(&drifter.snapshot, &drifter.events);
    assert_true(feed->kind->seek(feed, (SeekGoal){SEEK_FROM, 1, 0}));
    assert_int_equal(feed->moment.number, history_ring_range(small).first);
    assert_false(feed->kind->seek(feed, (SeekGoal){.kind = SEEK_BACK}));
    assert_true(feed->kind->seek(feed, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0}));
    expect_snapshot(feed, &expected);
    buffer_free(&expected);
    feed->kind->close(feed);
    history_ring_close(small);
    history_ring_close(brief);
    drifter_free(&drifter);
}

/* One process, which counts 100 cycles and half a second of CPU time in each second. */
typedef struct {
    Drifter drifter;
    Task task;
    HistoryRing *ring;
} Steady;

static int open_steady(void **state) {
    Steady *steady = *state = alloc_array(1, sizeof *steady);
    drifter_start(&steady->drifter, 1);
    task_init(&steady->task, NULL);
    steady->task.key.pid = 7;
    steady->task.watched = steady->task.ran = true;
    task_list_add(&steady->drifter.snapshot.processes, &steady->task);
    steady->ring = history_ring_open();
    return 0;
}

static int close_steady(void **state) {
    Steady *steady = *state;
    task_release(&steady->task);
    task_list_free(&steady->drifter.snapshot.processes);
    history_ring_close(steady->ring);
    free(steady);
    return 0;
}

static void tick(Steady *steady, int seconds, FrameRole role) {
    Drifter *drifter = &steady->drifter;
    Snapshot *snapshot = &drifter->snapshot;
    for (int i = 0; i < seconds; i++) {
        snapshot->interval = steady->task.seconds = 1;
        snapshot->now++;
        snapshot->timestamp++;
        snapshot->system.boot_clock++;
        task_add_interval(&steady->task, ACTIVITY_CPU, 0.5, 0, true);
        Count *count = task_add_count(&steady->task, EVENT_CYCLES);
        count->delta = (Tally){.parts = {100}};
        count->seconds = 1;
        tally_accumulate(&count->total, &count->delta, true);
        history_ring_add(steady->ring,
                         &(Scene){snapshot, &drifter->needs, &drifter->ability, NULL, role},
                         INFINITY, AMPLE);
    }
}

static Value cell_of(const Feed *feed, const char *column, CountMode mode) {
    const Context context = {.snapshot = feed->snapshot, .events = feed->events, .mode = mode};
    return row_cell(&(Row){.task = feed->snapshot->processes.items[0]}, column_find_builtin(column),
                    &context)
        .value;
}

static void expect_interval(Feed *feed, double seconds, Breaks breaks) {
    Error error;
    do
        assert_true(feed->kind->next(feed, &error));
    while (feed->moment.role != FRAME_INTERVAL);
    assert_number(feed->snapshot->interval, seconds);
    assert_int_equal(feed->snapshot->breaks, breaks);
    assert_value(cell_of(feed, "CYCLES", COUNTS_DELTA), 100 * seconds, 0);
    assert_value(cell_of(feed, "CYCLES", COUNTS_RATE), 100, 0);
    assert_value(cell_of(feed, "PERCENT_CPU", COUNTS_RATE), 50, 0);
}

static void intervals_are_joined_but_never_across_a_break(void **state) {
    Steady *steady = *state;
    Snapshot *snapshot = &steady->drifter.snapshot;
    tick(steady, 7, FRAME_INTERVAL);
    snapshot->timestamp -= 3600;
    tick(steady, 3, FRAME_INTERVAL);
    snapshot->timestamp += 60; /* Suspended. */
    snapshot->system.boot_clock += 60;
    tick(steady, 1, FRAME_INTERVAL);
    steady->drifter.needs.wants.events = event_bit(EVENT_CYCLES);
    tick(steady, 2, FRAME_INTERVAL);
    tick(steady, 1, FRAME_OPENING);
    tick(steady, 4, FRAME_INTERVAL);
    snapshot->system.boot_clock = 0;
    tick(steady, 1, FRAME_OPENING);
    tick(steady, 6, FRAME_INTERVAL);

    Feed *feed = play(steady->ring, &steady->drifter, (ReplayOptions){.length = 5});
    expect_interval(feed, 5, 0);
    expect_interval(feed, 2, 0);
    expect_interval(feed, 3, BREAK_CLOCK);
    expect_interval(feed, 1, BREAK_GAP);
    assert_value(cell_of(feed, "BRANCHES", COUNTS_DELTA), 0, NOTE_PENDING);
    expect_interval(feed, 2, BREAK_EVENTS);
    assert_value(cell_of(feed, "BRANCHES", COUNTS_DELTA), 0, NOTE_NOT_RECORDED);
    expect_interval(feed, 4, BREAK_GAP);
    expect_interval(feed, 5, BREAK_REBOOT);
    expect_interval(feed, 1, 0);
    assert_true(feed->kind->seek(feed, (SeekGoal){.kind = SEEK_BACK}));
    assert_number(feed->snapshot->interval, 5);
    assert_int_equal(feed->snapshot->breaks, BREAK_REBOOT);
    feed->kind->close(feed);
}

static void totals_start_at_the_first_time_that_is_asked_for(void **state) {
    Steady *steady = *state;
    const double start = steady->drifter.snapshot.timestamp;
    tick(steady, 10, FRAME_INTERVAL);
    Feed *feed = play(steady->ring, &steady->drifter,
                      (ReplayOptions){.bounded = true, .from = start + 4, .to = start + 6});
    for (int seconds = 1; seconds <= 3; seconds++) {
        expect_interval(feed, 1, 0);
        assert_value(cell_of(feed, "CYCLES", COUNTS_TOTAL), 100 * seconds, 0);
        assert_number(feed->snapshot->now - feed->snapshot->totals_since, seconds);
    }
    assert_false(feed->kind->next(feed, &(Error){0}));
    feed->kind->close(feed);
}

static void a_process_is_in_no_joined_interval_after_its_last(void **state) {
    Steady *steady = *state;
    tick(steady, 2, FRAME_INTERVAL);
    steady->drifter.snapshot.processes.count = 0;
    tick(steady, 2, FRAME_INTERVAL);
    Feed *feed = play(steady->ring, &steady->drifter, (ReplayOptions){.length = 2});
    expect_interval(feed, 2, 0);
    assert_true(feed->kind->next(feed, &(Error){0}));
    assert_int_equal(feed->snapshot->processes.count, 0);
    feed->kind->close(feed);
}

static void a_cpu_never_takes_the_place_of_a_process(void **state) {
    Steady *steady = *state;
    Snapshot *snapshot = &steady->drifter.snapshot;
    steady->task.key.pid = ROLE_PROCESSOR;
    tick(steady, 1, FRAME_INTERVAL);
    snapshot->processors = snapshot->processes;
    snapshot->processes.count = 0;
    tick(steady, 1, FRAME_INTERVAL);
    Feed *feed = play(steady->ring, &steady->drifter, (ReplayOptions){0});
    assert_true(feed->kind->seek(feed, (SeekGoal){SEEK_FROM, 2, 0}));
    assert_int_equal(feed->snapshot->processes.count, 0);
    assert_int_equal(feed->snapshot->processors.count, 1);
    feed->kind->close(feed);
}

static void rename_in(Buffer *frame, const char *name) {
    char *found = memmem(frame->data, frame->length, name, strlen(name));
    assert_non_null(found);
    *found = '?';
}

static void names_that_this_release_lacks_are_passed_over(void **state) {
    Steady *steady = *state;
    steady->task.priority = 20;
    steady->task.oom_score = 5;
    task_add_interval(&steady->task, ACTIVITY_MAJOR_FAULTS, 3, 0, true);
    task_add_interval(&steady->task, ACTIVITY_FAULTS, 9, NOTE_SCALED, true);
    tick(steady, 1, FRAME_INTERVAL);
    FrameSource *source = history_ring_frames(steady->ring);
    Buffer frame = {0};
    assert_true(source->kind->read(source, 1, FRAMES_FORWARD, &(FrameLabel){0}, &frame));
    rename_in(&frame, "priority");
    rename_in(&frame, "major_faults");
    rename_in(&frame, "scaled");
    buffer_add(&frame, "a later section");
    FrameDecoder *decoder = decoder_open(NULL);
    assert_true(decoder_decode(decoder, &frame));
    decoder_publish(decoder, 0);
    const Task *task = decoder_state(decoder)->snapshot.processes.items[0];
    assert_int_equal(task->priority, 0);
    assert_int_equal(task->oom_score, 5);
    assert_int_equal(task_activity(task, ACTIVITY_MAJOR_FAULTS)->notes, NOTE_NOT_RECORDED);
    assert_int_equal(task_activity(task, ACTIVITY_FAULTS)->notes, NOTE_NOT_RECORDED);
    assert_number(task_activity(task, ACTIVITY_CPU)->delta, 0.5);
    for (frame.length -= strlen("a later section"); frame.length-- > 0;)
        assert_false(decoder_decode(decoder, &frame));
    decoder_close(decoder);
    buffer_free(&frame);
}

static void times_are_read_as_people_write_them(void **state) {
    (void)state;
    enum { MIDNIGHT = 1798153200, HOUR = 3600 }; /* Of 2026-12-25, one hour east of UTC. */
    setenv("TZ", "CET-1", 1);
    tzset();
    const Period period = {MIDNIGHT - 2 * HOUR, MIDNIGHT + 4 * HOUR};
    static const struct {
        const char *text;
        double after_midnight;
    } cases[] = {
        {"03:00", 3 * HOUR},
        {"23:00:30", -HOUR + 30},
        {"05:00", 5 * HOUR},
        {"21:00", -3 * HOUR},
        {"02:00Z", 3 * HOUR},
        {"2026-12-25", 0},
        {"2026-12-26 03:00", 27 * HOUR},
        {"2026-12-25T03:00:00.25Z", 4 * HOUR + 0.25},
        {"2026-12-25T03:00:00-05:30", 9.5 * HOUR},
        {"10m ago", 9 * HOUR - 600},
        {"1.5h ago", 7.5 * HOUR},
    };
    double time;
    Error error;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(calendar_parse(cases[i].text, MIDNIGHT + 9 * HOUR, period, &time, &error));
        assert_number(time - MIDNIGHT, cases[i].after_midnight);
    }
    static const char *const wrong[] = {"",    "3",      "25:00",   "2026-02-30",
                                        "10m", "10 ago", "03:00 pm"};
    for (size_t i = 0; i < LENGTH(wrong); i++)
        assert_false(calendar_parse(wrong[i], 0, period, &time, &error));
}

#define STEADY_TEST(test) cmocka_unit_test_setup_teardown(test, open_steady, close_steady)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_snapshots_come_back_exactly_in_any_order),
        cmocka_unit_test(each_activity_and_source_has_a_name),
        cmocka_unit_test(history_keeps_its_minutes_within_its_memory),
        STEADY_TEST(intervals_are_joined_but_never_across_a_break),
        STEADY_TEST(totals_start_at_the_first_time_that_is_asked_for),
        STEADY_TEST(a_process_is_in_no_joined_interval_after_its_last),
        STEADY_TEST(a_cpu_never_takes_the_place_of_a_process),
        STEADY_TEST(names_that_this_release_lacks_are_passed_over),
        cmocka_unit_test(times_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
