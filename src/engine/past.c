#include "engine/past.h"

#include "engine/state.h"
#include "history/replay.h"

Tense engine_tense(const Engine *engine) {
    return engine->aside.feed ? TENSE_REWOUND : engine->feed->kind->seek ? TENSE_REPLAY : TENSE_NOW;
}

const Moment *engine_moment(const Engine *engine) {
    return &engine->feed->moment;
}

const Snapshot *engine_present(const Engine *engine) {
    return (engine->aside.feed ? engine->aside.feed : engine->feed)->snapshot;
}

void engine_keep_history(Engine *engine, double seconds, size_t bytes) {
    if (engine_tense(engine) == TENSE_REPLAY)
        return;
    engine->history_seconds = seconds;
    engine->history_bytes = bytes;
    if (!engine->ring)
        engine->ring = history_ring_open();
    if (bytes == 0)
        history_ring_clear(engine->ring);
}

Feed *engine_open_scout(Engine *engine, int32_t only) {
    if (engine_tense(engine) == TENSE_REPLAY)
        return replay_fork(engine->feed, only);
    return engine->ring ? replay_open(history_ring_frames(engine->ring),
                                      (ReplayOptions){.selected = true, .only = only})
                        : NULL;
}

bool engine_period(Engine *engine, Period *period) {
    engine_remember(engine);
    FrameSource *source = engine_tense(engine) == TENSE_REPLAY ? replay_frames(engine->feed)
                          : engine->ring                       ? history_ring_frames(engine->ring)
                                                               : NULL;
    return source && frame_source_period(source, period);
}

static void come_back(Engine *engine) {
    engine_swap_times(engine);
    engine_drop_aside(engine);
    engine_rebuild(engine);
}

/* The history ends with the present snapshot, which is where the first step starts from. */
static bool rewind_live(Engine *engine, SeekGoal where) {
    Feed *past = engine_open_scout(engine, 0);
    if (!past)
        return false;
    past->kind->want(past, &engine->needs);
    const bool started = where.kind != SEEK_BACK ||
                         past->kind->seek(past, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0});
    if (!started || !past->kind->seek(past, where)) {
        past->kind->close(past);
        return false;
    }
    engine->aside.feed = past;
    engine_swap_times(engine);
    engine_reseed(engine);
    return true;
}

bool engine_seek(Engine *engine, SeekGoal where) {
    engine_remember(engine);
    const Tense tense = engine_tense(engine);
    if (tense == TENSE_NOW)
        return where.kind != SEEK_ON && rewind_live(engine, where);
    const bool found = engine->feed->kind->seek(engine->feed, where);
    if (!found && tense == TENSE_REWOUND && where.kind == SEEK_ON) {
        come_back(engine);
        return true;
    }
    engine_reseed(engine);
    return found;
}

void engine_return(Engine *engine) {
    if (engine_tense(engine) == TENSE_REWOUND)
        come_back(engine);
    else if (engine_tense(engine) == TENSE_REPLAY)
        engine_seek(engine, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0});
}
