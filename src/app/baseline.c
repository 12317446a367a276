#include "app/baseline.h"

#include "app/replay_times.h"
#include "engine/past.h"
#include "platform/privileges.h"
#include "table/format.h"

#include <math.h>

/* --baseline-from alone names one interval. Otherwise the intervals of a range are joined. */
static bool names_one_interval(const Options *options) {
    return options->baseline_from && !options->baseline_to;
}

static Replay *open_at_baseline(App *app, FrameSource *source, ReplayOptions range) {
    const Options *options = &app->options;
    const bool single = names_one_interval(options);
    Replay *replay =
        replay_open(source, single ? (ReplayOptions){.length = options->delay / 1000.0} : range);
    replay_want(replay, &(Needs){.events = &engine_catalog(app->engine)->events,
                                 .selection = options->selection});
    bool found = false;
    if (single)
        found = frame_source_distance(source, range.from) == 0 &&
                replay_seek(replay, (SeekGoal){SEEK_TO_TIME, 0, range.from});
    while (!single && !found && replay_next(replay, &app->error))
        found = replay_state(replay)->moment.role == FRAME_INTERVAL;
    if (found)
        return replay;
    replay_close(replay);
    return NULL;
}

/* Intervals are never joined across a break. */
static void warn_if_cut_short(App *app, const Replay *replay) {
    const ReplayState *state = replay_state(replay);
    Replay *rest = replay_fork(replay, 0);
    replay_want_all(rest);
    if (replay_seek(rest, (SeekGoal){SEEK_FROM, state->moment.number + 1, 0}))
        app_warn(app, "the baseline ends at %s, where the recording has a break",
                 format_date_and_time(state->snapshot->timestamp).text);
    replay_close(rest);
}

static bool load_from(App *app, FrameSource *source, const char *path) {
    const Options times = {.from = app->options.baseline_from, .to = app->options.baseline_to};
    ReplayOptions range = {
        .bounded = times.from || times.to, .from = -INFINITY, .to = INFINITY, .length = INFINITY};
    Period held;
    if (!frame_source_period(source, &held))
        return error_set(&app->error, "%s holds no interval for a baseline", path);
    if (!replay_times_choose(&times, source, &range.from, &range.to, &app->error))
        return error_set(&app->error, "the baseline: %s", app->error.message);
    Replay *replay = open_at_baseline(app, source, range);
    if (!replay)
        return error_set(&app->error, "%s has no baseline at that time: it runs from %s to %s",
                         path, format_date_and_time(held.first).text,
                         format_date_and_time(held.last).text);
    engine_set_baseline(app->engine, replay_state(replay)->snapshot, &replay_state(replay)->events);
    engine_set_baseline_frames(app->engine, source);
    if (!names_one_interval(&app->options))
        warn_if_cut_short(app, replay);
    replay_close(replay);
    return true;
}

bool baseline_load(App *app) {
    const Options *options = &app->options;
    if (!options->baseline_file)
        return (!options->baseline_from && !options->baseline_to) ||
               load_from(app, store_frames(app->store), options->replay);
    privileges_suspend();
    app->baseline_store =
        store_open(options->baseline_file, STORE_READ, (KeepLimit){0}, &app->error);
    privileges_resume();
    return app->baseline_store &&
           load_from(app, store_frames(app->baseline_store), options->baseline_file);
}
