/* What is played back is what was kept. */
#include "history_support.h"

#include "base/calendar.h"
#include "history/compression.h"
#include "history/decoder.h"

#include <math.h>
#include <time.h>

enum { FRAMES = 60, AMPLE = 1 << 30 };

static HistoryRing *open_ring(double seconds, size_t bytes) {
    HistoryRing *ring = history_ring_open();
    history_ring_limit(ring, seconds, bytes);
    return ring;
}

static Replay *play(HistoryRing *ring, const Drifter *drifter, ReplayOptions options) {
    Replay *replay = replay_open(history_ring_frames(ring), options);
    replay_want(replay, &drifter->needs);
    return replay;
}

static void expect_snapshot(const Replay *replay, const Buffer *expected) {
    Buffer played = describe(replay_state(replay)->snapshot, &replay_state(replay)->events);
    assert_int_equal(played.length, expected->length);
    assert_memory_equal(played.data, expected->data, expected->length);
    buffer_free(&played);
}

static void random_snapshots_come_back_exactly_in_any_order(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        Drifter drifter;
        drifter_start(&drifter, seed);
        HistoryRing *ring = open_ring(INFINITY, AMPLE);
        Buffer expected[FRAMES];
        for (size_t i = 0; i < FRAMES; i++) {
            const FrameInput input = drifter_next(&drifter);
            history_ring_add(ring, &input);
            expected[i] = describe(drifter.sealed, &drifter.events);
        }
        Replay *replay = play(ring, &drifter, (ReplayOptions){0});
        Error error;
        for (size_t i = 0; i < FRAMES; i++) {
            assert_true(replay_next(replay, &error));
            expect_snapshot(replay, &expected[i]);
        }
        assert_false(replay_next(replay, &error));
        for (size_t i = 0; i < 5; i++) {
            const uint32_t place = 1 + pick(&drifter, FRAMES - 1);
            assert_true(replay_seek(replay, (SeekGoal){SEEK_FROM, place + 1, 0}));
            expect_snapshot(replay, &expected[place]);
            assert_true(replay_seek(replay, (SeekGoal){.kind = SEEK_BACK}));
            expect_snapshot(replay, &expected[place - 1]);
        }
        for (size_t i = 0; i < FRAMES; i++)
            buffer_free(&expected[i]);
        replay_close(replay);
        history_ring_close(ring);
        drifter_free(&drifter);
    }
}

static void a_held_snapshot_never_changes(void **state) {
    (void)state;
    Drifter drifter;
    drifter_start(&drifter, 1);
    const Snapshot *held[FRAMES];
    Buffer expected[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        held[i] = snapshot_hold(drifter_next(&drifter).snapshot);
        expected[i] = describe(held[i], &drifter.events);
    }
    drifter_free(&drifter);
    for (size_t i = 0; i < FRAMES; i++) {
        Buffer later = describe(held[i], &drifter.events);
        assert_int_equal(later.length, expected[i].length);
        assert_memory_equal(later.data, expected[i].data, later.length);
        buffer_free(&later);
        buffer_free(&expected[i]);
        snapshot_release(held[i]);
    }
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
            zstd && compression_compress(zstd, &bytes, &shrunk) && shrunk.length < bytes.length;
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
    HistoryRing *small = open_ring(INFINITY, LIMIT);
    HistoryRing *brief = open_ring(100, AMPLE);
    for (size_t i = 0; i < 700; i++) {
        const FrameInput input = drifter_next(&drifter);
        history_ring_add(small, &input);
        history_ring_add(brief, &input);
        assert_true(bytes_in(small) <= LIMIT);
        assert_true(history_ring_range(brief).first <= (i < 100 ? 1 : (int64_t)i - 98));
    }
    assert_true(bytes_in(small) > LIMIT / 2);
    assert_true(history_ring_range(brief).first > 300);
    Replay *replay = play(small, &drifter, (ReplayOptions){0});
    Buffer expected = describe(drifter.sealed, &drifter.events);
    assert_true(replay_seek(replay, (SeekGoal){SEEK_FROM, 1, 0}));
    assert_int_equal(replay_state(replay)->moment.number, history_ring_range(small).first);
    assert_false(replay_seek(replay, (SeekGoal){.kind = SEEK_BACK}));
    assert_true(replay_seek(replay, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0}));
    expect_snapshot(replay, &expected);
    buffer_free(&expected);
    replay_close(replay);
    history_ring_close(small);
    history_ring_close(brief);
    drifter_free(&drifter);
}

/* One process, which counts 100 cycles and half a second of CPU time in each second. */
typedef struct {
    Drifter drifter;
    const Task *task;
    HistoryRing *ring;
} Steady;

static int open_steady(void **state) {
    Steady *steady = *state = alloc_array(1, sizeof *steady);
    drifter_start(&steady->drifter, 1);
    Task *task = task_new(NULL);
    task->key.pid = 7;
    task->chosen = task->ran = true;
    steady->task = task;
    task_list_add(&steady->drifter.snapshot.processes, task);
    steady->ring = open_ring(INFINITY, AMPLE);
    return 0;
}

static int close_steady(void **state) {
    Steady *steady = *state;
    task_release(steady->task);
    task_list_free(&steady->drifter.snapshot.processes);
    history_ring_close(steady->ring);
    free(steady);
    return 0;
}

static void tick(Steady *steady, int seconds, FrameRole role) {
    Drifter *drifter = &steady->drifter;
    Snapshot *snapshot = &drifter->snapshot;
    for (int i = 0; i < seconds; i++) {
        Task *task = task_edit(&steady->task);
        snapshot->processes.items[0] = task;
        snapshot->interval = task->usage.seconds = 1;
        snapshot->now++;
        snapshot->timestamp++;
        snapshot->system.boot_clock++;
        usage_add_interval(&task->usage, ACTIVITY_CPU, 0.5, 0, true);
        Count *count = usage_edit_count(&task->usage, EVENT_CYCLES);
        count->delta = (Tally){.parts = {100}};
        count->seconds = 1;
        tally_accumulate(&count->total, &count->delta, true);
        const Snapshot *sealed = snapshot_seal(snapshot);
        history_ring_add(steady->ring,
                         &(FrameInput){sealed, &drifter->needs, &drifter->support, NULL, role});
        snapshot_release(sealed);
    }
}

static Value cell_of(const Replay *replay, const char *column, CountMode mode) {
    const Context context = {.snapshot = replay_state(replay)->snapshot,
                             .events = &replay_state(replay)->events,
                             .mode = mode};
    return row_cell(&(Row){.task = replay_state(replay)->snapshot->processes.items[0]},
                    column_find_builtin(column), &context)
        .value;
}

static void expect_interval(Replay *replay, double seconds, Breaks breaks) {
    Error error;
    do
        assert_true(replay_next(replay, &error));
    while (replay_state(replay)->moment.role != FRAME_INTERVAL);
    assert_number(replay_state(replay)->snapshot->interval, seconds);
    assert_int_equal(replay_state(replay)->snapshot->breaks, breaks);
    assert_value(cell_of(replay, "CYCLES", COUNTS_DELTA), 100 * seconds, 0);
    assert_value(cell_of(replay, "CYCLES", COUNTS_RATE), 100, 0);
    assert_value(cell_of(replay, "PERCENT_CPU", COUNTS_RATE), 50, 0);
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

    Replay *replay = play(steady->ring, &steady->drifter, (ReplayOptions){.length = 5});
    expect_interval(replay, 5, 0);
    expect_interval(replay, 2, 0);
    expect_interval(replay, 3, BREAK_CLOCK);
    expect_interval(replay, 1, BREAK_GAP);
    assert_value(cell_of(replay, "BRANCHES", COUNTS_DELTA), 0, NOTE_PENDING);
    expect_interval(replay, 2, BREAK_EVENTS);
    assert_value(cell_of(replay, "BRANCHES", COUNTS_DELTA), 0, NOTE_NOT_RECORDED);
    expect_interval(replay, 4, BREAK_GAP);
    expect_interval(replay, 5, BREAK_REBOOT);
    expect_interval(replay, 1, 0);
    assert_true(replay_seek(replay, (SeekGoal){.kind = SEEK_BACK}));
    assert_number(replay_state(replay)->snapshot->interval, 5);
    assert_int_equal(replay_state(replay)->snapshot->breaks, BREAK_REBOOT);
    replay_close(replay);
}

static void totals_start_at_the_first_time_that_is_asked_for(void **state) {
    Steady *steady = *state;
    const double start = steady->drifter.snapshot.timestamp;
    tick(steady, 10, FRAME_INTERVAL);
    Replay *replay = play(steady->ring, &steady->drifter,
                          (ReplayOptions){.bounded = true, .from = start + 4, .to = start + 6});
    for (int seconds = 1; seconds <= 3; seconds++) {
        expect_interval(replay, 1, 0);
        assert_value(cell_of(replay, "CYCLES", COUNTS_TOTAL), 100 * seconds, 0);
        assert_number(replay_state(replay)->snapshot->now -
                          replay_state(replay)->snapshot->totals_since,
                      seconds);
    }
    assert_false(replay_next(replay, &(Error){0}));
    replay_close(replay);
}

static void a_process_is_in_no_joined_interval_after_its_last(void **state) {
    Steady *steady = *state;
    tick(steady, 2, FRAME_INTERVAL);
    steady->drifter.snapshot.processes.count = 0;
    tick(steady, 2, FRAME_INTERVAL);
    Replay *replay = play(steady->ring, &steady->drifter, (ReplayOptions){.length = 2});
    expect_interval(replay, 2, 0);
    assert_true(replay_next(replay, &(Error){0}));
    assert_int_equal(replay_state(replay)->snapshot->processes.count, 0);
    replay_close(replay);
}

static void a_process_that_was_left_out_of_some_parts_has_a_lower_bound(void **state) {
    Steady *steady = *state;
    Snapshot *snapshot = &steady->drifter.snapshot;
    snapshot->selective = true;
    tick(steady, 1, FRAME_INTERVAL);
    snapshot->processes.count = 0;
    tick(steady, 1, FRAME_INTERVAL);
    Replay *replay = play(steady->ring, &steady->drifter, (ReplayOptions){.length = 2});
    assert_true(replay_next(replay, &(Error){0}));
    assert_value(cell_of(replay, "CYCLES", COUNTS_RATE), 50, NOTE_PARTIAL);
    assert_value(cell_of(replay, "PERCENT_CPU", COUNTS_RATE), 25, NOTE_PARTIAL);
    replay_close(replay);
}

static void a_cpu_never_takes_the_place_of_a_process(void **state) {
    Steady *steady = *state;
    Snapshot *snapshot = &steady->drifter.snapshot;
    task_edit(&steady->task)->key.pid = ROLE_PROCESSOR;
    tick(steady, 1, FRAME_INTERVAL);
    snapshot->processors = snapshot->processes;
    snapshot->processes.count = 0;
    tick(steady, 1, FRAME_INTERVAL);
    Replay *replay = play(steady->ring, &steady->drifter, (ReplayOptions){0});
    assert_true(replay_seek(replay, (SeekGoal){SEEK_FROM, 2, 0}));
    assert_int_equal(replay_state(replay)->snapshot->processes.count, 0);
    assert_int_equal(replay_state(replay)->snapshot->processors.count, 1);
    replay_close(replay);
}

static void rename_in(Buffer *frame, const char *name) {
    char *found = memmem(frame->data, frame->length, name, strlen(name));
    assert_non_null(found);
    *found = '?';
}

static void names_that_this_release_lacks_are_passed_over(void **state) {
    Steady *steady = *state;
    task_edit(&steady->task)->priority = 20;
    task_edit(&steady->task)->oom_score = 5;
    usage_add_interval(&task_edit(&steady->task)->usage, ACTIVITY_MAJOR_FAULTS, 3, 0, true);
    usage_add_interval(&task_edit(&steady->task)->usage, ACTIVITY_FAULTS, 9, NOTE_SCALED, true);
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
    const Snapshot *decoded = decoder_snapshot(decoder, 0);
    const Task *task = decoded->processes.items[0];
    assert_int_equal(task->priority, 0);
    assert_int_equal(task->oom_score, 5);
    assert_int_equal(task_activity(task, ACTIVITY_MAJOR_FAULTS)->notes, NOTE_NOT_RECORDED);
    assert_int_equal(task_activity(task, ACTIVITY_FAULTS)->notes, NOTE_NOT_RECORDED);
    assert_number(task_activity(task, ACTIVITY_CPU)->delta, 0.5);
    for (frame.length -= strlen("a later section"); frame.length-- > 0;)
        assert_false(decoder_decode(decoder, &frame));
    snapshot_release(decoded);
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
        cmocka_unit_test(a_held_snapshot_never_changes),
        cmocka_unit_test(history_keeps_its_minutes_within_its_memory),
        STEADY_TEST(intervals_are_joined_but_never_across_a_break),
        STEADY_TEST(totals_start_at_the_first_time_that_is_asked_for),
        STEADY_TEST(a_process_is_in_no_joined_interval_after_its_last),
        STEADY_TEST(a_process_that_was_left_out_of_some_parts_has_a_lower_bound),
        STEADY_TEST(a_cpu_never_takes_the_place_of_a_process),
        STEADY_TEST(names_that_this_release_lacks_are_passed_over),
        cmocka_unit_test(times_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
