#include "engine/past.h"

#include "engine/state.h"

TimeMode engine_time_mode(const Engine *engine) {
    return !engine->live ? TIME_MODE_REPLAY : engine->past ? TIME_MODE_REWOUND : TIME_MODE_LIVE;
}

const Moment *engine_moment(const Engine *engine) {
    return &replay_state(engine->past)->moment;
}

const Snapshot *engine_present(const Engine *engine) {
    return engine->live ? engine->present.snapshot : engine->replayed.snapshot;
}

void engine_keep_history(Engine *engine, double seconds, size_t bytes) {
    history_ring_limit(engine->ring, seconds, bytes);
    engine->keeps_history = bytes > 0;
}

Replay *engine_open_history(Engine *engine, int32_t only) {
    Replay *history = engine->live ? replay_open(history_ring_frames(engine->ring),
                                                 (ReplayOptions){.selected = true, .only = only})
                                   : replay_fork(engine->past, only);
    replay_want(history, &engine->needs);
    return history;
}

FrameSource *engine_frames(Engine *engine) {
    return engine->live ? history_ring_frames(engine->ring) : replay_frames(engine->past);
}

Feed *engine_leaf_source(Engine *engine, const FrameSource *frames) {
    const bool is_history = engine->live && frames == history_ring_frames(engine->ring);
    return is_history && !engine->plan.rate_was_chosen ? engine->live : NULL;
}

static void return_to_present(Engine *engine) {
    replay_close(engine->past);
    engine->past = NULL;
    grouped_free(&engine->replayed);
    engine_build_table(engine);
}

/* The history ends with the present interval, which is where the first step back starts from. */
static bool rewind_live(Engine *engine, SeekGoal where) {
    Replay *history = engine_open_history(engine, 0);
    const bool started = where.kind != SEEK_BACK ||
                         replay_seek(history, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0});
    if (!started || !replay_seek(history, where)) {
        replay_close(history);
        return false;
    }
    engine->past = history;
    engine_show_past(engine);
    return true;
}

bool engine_seek(Engine *engine, SeekGoal where) {
    if (!engine->past)
        return where.kind != SEEK_ON && rewind_live(engine, where);
    const bool found = replay_seek(engine->past, where);
    if (!found && engine->live && where.kind == SEEK_ON) {
        return_to_present(engine);
        return true;
    }
    engine_show_past(engine);
    return found;
}

void engine_return(Engine *engine) {
    if (engine_time_mode(engine) == TIME_MODE_REWOUND)
        return_to_present(engine);
    else if (engine_time_mode(engine) == TIME_MODE_REPLAY)
        engine_seek(engine, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0});
}

const Snapshot *engine_baseline(const Engine *engine) {
    return engine->table.baseline.snapshot;
}

void engine_set_baseline(Engine *engine, const Snapshot *snapshot, const Events *events) {
    engine->table.count = 0; /* Its rows may point into the old baseline. */
    engine->baseline_frames = NULL;
    baseline_set(&engine->table.baseline, snapshot, events);
}

bool engine_set_oldest_baseline(Engine *engine) {
    Replay *history = engine_open_history(engine, 0);
    const bool found = replay_seek(history, (SeekGoal){SEEK_FROM, 1, 0});
    if (found)
        engine_set_baseline(engine, replay_state(history)->snapshot,
                            &replay_state(history)->events);
    replay_close(history);
    return found;
}

void engine_set_baseline_frames(Engine *engine, FrameSource *source) {
    engine->baseline_frames = source;
}

FrameSource *engine_baseline_frames(Engine *engine) {
    return engine->baseline_frames ? engine->baseline_frames : engine_frames(engine);
}
