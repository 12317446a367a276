#include "engine/series.h"

#include "base/alloc.h"
#include "engine/state.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    NO_PROCESS = -1,
    SPARE_POINTS =
        100, /* Read beyond those that are drawn, so that most steps back read nothing. */
};

static const SeriesPoint missing = {{NAN, NAN}};
static const double same_position = 0.001; /* History rounds the steady clock. */

static void free_window(SeriesWindow *window) {
    map_free_values(&window->series);
    free(window->positions);
    *window = (SeriesWindow){0};
}

static void close_past(SeriesCache *cache) {
    replay_close(cache->reader);
    cache->reader = NULL;
    free_window(&cache->past);
}

void series_free(SeriesCache *cache) {
    close_past(cache);
    free_window(&cache->live);
    cache->subject = 0;
}

static uint64_t oldest_point(const SeriesWindow *window) {
    return window->count - MIN(window->count, SERIES_POINTS);
}

static double last_position(const SeriesWindow *window) {
    return window->count ? window->positions[(window->count - 1) % SERIES_POINTS] : -INFINITY;
}

static void add_missing_point(SeriesWindow *window, double position) {
    if (!window->positions)
        window->positions = alloc_array(SERIES_POINTS, sizeof *window->positions);
    const size_t index = window->count++ % SERIES_POINTS;
    window->positions[index] = position;
    for (size_t i = 0; i < window->series.capacity; i++) {
        SeriesPoint *points = window->series.slots[i].value;
        if (points)
            points[index] = missing;
    }
}

void series_put(SeriesWindow *window, uint64_t key, SeriesPoint point) {
    SeriesPoint *points = map_get(&window->series, key);
    if (!points) {
        points = alloc_array(SERIES_POINTS, sizeof *points);
        for (size_t i = 0; i < SERIES_POINTS; i++)
            points[i] = missing;
        map_put(&window->series, key, points);
    }
    points[(window->count - 1) % SERIES_POINTS] = point;
}

static void add_interval(SeriesWindow *window, const SeriesRequest *request,
                         const Context *interval, double position) {
    /* A break in a recording is drawn as a gap. */
    if (interval->snapshot->breaks && window->count > 0)
        add_missing_point(window, position);
    add_missing_point(window, position);
    request->measure(request->argument, interval, window);
}

/* Moves the window's end to `position`. Returns how many points lie up to there. */
static size_t move_end(SeriesWindow *window, double position) {
    window->end = window->count;
    while (window->end > oldest_point(window) &&
           window->positions[(window->end - 1) % SERIES_POINTS] > position + same_position)
        window->end--;
    return (size_t)(window->end - oldest_point(window));
}

static Context context_of(const Engine *engine, const Replay *reader) {
    const ReplayState *state = replay_state(reader);
    return (Context){
        .snapshot = state->snapshot, .events = &state->events, .mode = engine->plan.mode};
}

static Replay *open_reader(Engine *engine, const SeriesRequest *request) {
    return engine_open_history(engine, request->reads_processes ? 0 : NO_PROCESS);
}

/* Starts the live window again from the history, unless there is none. */
static void reload_live(Engine *engine, SeriesWindow *live, const SeriesRequest *request) {
    const FrameRange kept = history_ring_range(engine->ring);
    if (kept.last <= kept.first)
        return;
    free_window(live);
    Replay *reader = open_reader(engine, request);
    /* The last frame is the present, which must not be encoded while more may be read for it. */
    for (SeekGoal goal = {SEEK_FROM, kept.last - SERIES_POINTS + 1, 0};
         replay_state(reader)->moment.number < kept.last - 1 && replay_seek(reader, goal);
         goal.kind = SEEK_ON) {
        const Context interval = context_of(engine, reader);
        add_interval(live, request, &interval, interval.snapshot->now);
    }
    replay_close(reader);
}

/* Returns whether the live window has the points to draw for the shown interval. */
static bool update_live(Engine *engine, SeriesWindow *live, const SeriesRequest *request,
                        size_t wanted) {
    const Context present = {.snapshot = engine->present.snapshot,
                             .events = &engine->catalog.events,
                             .mode = engine->plan.mode};
    /* The first refresh ends no interval. */
    if (present.snapshot->refreshes > 1 &&
        present.snapshot->now > last_position(live) + same_position)
        add_interval(live, request, &present, present.snapshot->now);
    const size_t available = move_end(live, engine_snapshot(engine)->now);
    const FrameRange kept = history_ring_range(engine->ring);
    const bool covers_history =
        (int64_t)(live->count - oldest_point(live)) > kept.last - kept.first;
    return !engine->past || available >= wanted || covers_history;
}

static void update_past(Engine *engine, SeriesCache *cache, const SeriesRequest *request,
                        size_t wanted) {
    SeriesWindow *past = &cache->past;
    const int64_t shown = replay_state(engine->past)->moment.number;
    const size_t available = move_end(past, (double)shown);
    const bool has_start = cache->past_is_whole && oldest_point(past) == 0;
    const bool usable = cache->reader && (available >= wanted || has_start) &&
                        (double)shown - last_position(past) < (double)wanted &&
                        replay_state(cache->reader)->events.count == engine->catalog.events.count;
    SeekGoal goal = {.kind = SEEK_ON};
    if (!usable) {
        close_past(cache);
        cache->reader = open_reader(engine, request);
        goal = (SeekGoal){SEEK_FROM, shown - (int64_t)wanted - SPARE_POINTS, 0};
    }
    for (; last_position(past) < (double)shown && replay_seek(cache->reader, goal);
         goal.kind = SEEK_ON) {
        const Context interval = context_of(engine, cache->reader);
        add_interval(past, request, &interval, (double)replay_state(cache->reader)->moment.number);
    }
    const size_t read = move_end(past, (double)shown);
    if (!usable)
        cache->past_is_whole = read < wanted + SPARE_POINTS / 2;
}

void engine_series(Engine *engine, SeriesCache *cache, const SeriesRequest *request) {
    const size_t wanted = MIN(request->points, SERIES_DRAWN_MAX);
    if (request->subject != cache->subject) {
        cache->subject = request->subject;
        close_past(cache);
        if (engine->live)
            reload_live(engine, &cache->live, request);
    }
    if (engine->live && update_live(engine, &cache->live, request, wanted))
        close_past(cache);
    else
        update_past(engine, cache, request, wanted);
}

Series series_get(const SeriesCache *cache, uint64_t key) {
    const SeriesWindow *window = cache->reader ? &cache->past : &cache->live;
    const SeriesPoint *points = map_get(&window->series, key);
    return (Series){points, window->end, points ? (size_t)(window->end - oldest_point(window)) : 0};
}
