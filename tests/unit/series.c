/* The points behind the header's graphs, on a feed whose `running` figure numbers its intervals. */
#include "engine/series.h"
#include "engine/past.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include <cmocka.h>

enum { DRAWN = 160, KEY = 7 };

typedef struct {
    Feed feed;
    Snapshot draft;
    const Snapshot *sealed;
    Engine *engine;
    SeriesCache cache;
} Fixture;

static size_t measurements;

static void want(Feed *feed, const Needs *needs) {
    (void)feed, (void)needs;
}

static bool next(Feed *feed, Error *error) {
    (void)error;
    Snapshot *draft = &((Fixture *)feed)->draft;
    draft->system.running = (uint32_t)draft->refreshes++;
    draft->timestamp = draft->now += draft->interval;
    return true;
}

static const Snapshot *seal(Feed *feed) {
    Fixture *fixture = (Fixture *)feed;
    snapshot_release(fixture->sealed);
    return fixture->sealed = snapshot_seal(&fixture->draft);
}

static void restart_totals(Feed *feed) {
    (void)feed;
}

static void close_feed(Feed *feed) {
    snapshot_release(((Fixture *)feed)->sealed);
}

static void builtin_event(Feed *feed, EventId id, Event *event) {
    (void)feed, (void)id;
    *event = (Event){.runs_on = 1, .notes = NOTE_UNSUPPORTED};
}

static void measure(const void *argument, const Context *interval, SeriesWindow *window) {
    (void)argument;
    measurements++;
    series_put(window, KEY, (SeriesPoint){{(float)interval->snapshot->system.running, 0}});
}

/* The graph must end at the shown interval, and go back one at a time to `oldest` or its edge. */
static void assert_graph(Fixture *fixture, uint32_t oldest) {
    engine_series(fixture->engine, &fixture->cache,
                  &(SeriesRequest){.measure = measure, .subject = 1, .points = DRAWN});
    const uint32_t shown = engine_snapshot(fixture->engine)->system.running;
    const Series series = series_get(&fixture->cache, KEY);
    assert_int_equal(MIN(series.count, DRAWN), MIN(shown + 1 - oldest, DRAWN));
    for (size_t age = 0; age < MIN(series.count, DRAWN); age++)
        assert_int_equal(series_point(series, age).values[0], shown - age);
}

static void refresh(Fixture *fixture) {
    Error error;
    assert_true(engine_refresh(fixture->engine, 0, &error));
}

static void start(Fixture *fixture, size_t history_bytes, size_t intervals) {
    static const FeedKind kind = {.want = want,
                                  .next = next,
                                  .snapshot = seal,
                                  .close = close_feed,
                                  .restart_totals = restart_totals,
                                  .builtin_event = builtin_event};
    static const Event memory_wait = {.notes = NOTE_APPROXIMATE};
    *fixture = (Fixture){.feed = {.kind = &kind, .memory_wait = &memory_wait}, .draft.interval = 1};
    fixture->engine = engine_open(&fixture->feed);
    engine_plan(fixture->engine)->query.sort = column_find_builtin("PID");
    engine_keep_history(fixture->engine, 1e6, history_bytes);
    engine_apply(fixture->engine);
    for (size_t i = 0; i <= intervals; i++)
        refresh(fixture);
}

static void finish(Fixture *fixture) {
    series_free(&fixture->cache);
    engine_close(fixture->engine);
}

static void a_graph_is_right_after_any_moves_in_time(void **state) {
    (void)state;
    Fixture fixture;
    start(&fixture, 32 << 20, 2000);
    unsigned seed = 1;
    for (int round = 0; round < 60; round++) {
        assert_graph(&fixture, 1);
        engine_seek(fixture.engine, (SeekGoal){SEEK_UP_TO, 1 + rand_r(&seed) % 2000, 0});
        for (int step = 0; step < 150; step++) {
            engine_seek(fixture.engine, (SeekGoal){.kind = round % 2 ? SEEK_BACK : SEEK_ON});
            if (step % 10 == 0)
                refresh(&fixture);
            assert_graph(&fixture, 1);
        }
        if (round % 3 == 0)
            engine_return(fixture.engine);
    }
    finish(&fixture);
}

static void a_refresh_measures_one_interval_and_a_step_back_none(void **state) {
    (void)state;
    Fixture fixture;
    start(&fixture, 32 << 20, 1000);
    assert_graph(&fixture, 1);
    measurements = 0;
    refresh(&fixture);
    for (int i = 0; i < 300; i++) {
        assert_graph(&fixture, 1);
        engine_seek(fixture.engine, (SeekGoal){.kind = SEEK_BACK});
    }
    assert_int_equal(measurements, 1);
    finish(&fixture);
}

static void without_history_a_graph_starts_when_it_is_added(void **state) {
    (void)state;
    Fixture fixture;
    start(&fixture, 0, 5);
    for (int i = 0; i < 2 * SERIES_POINTS; i++) {
        assert_graph(&fixture, 5);
        refresh(&fixture);
    }
    finish(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_is_right_after_any_moves_in_time),
        cmocka_unit_test(a_refresh_measures_one_interval_and_a_step_back_none),
        cmocka_unit_test(without_history_a_graph_starts_when_it_is_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
