/* Plays frames back as snapshots, from a recording or from the live screen's history. */
#pragma once

#include "history/frame_source.h"
#include "history/joiner.h"
#include "history/recorded_events.h"
#include "model/feed.h"
#include "model/moment.h"

typedef struct Replay Replay;

/* Zero-initialised, it gives each frame of the source as it is. */
typedef struct {
    bool bounded;
    double from, to;      /* Seconds since 1970. Totals start at `from`. */
    double length;        /* Intervals are joined until they are this many seconds long. */
    bool selected;        /* The frames hold only processes that the needs would choose. */
    int32_t only;         /* If not 0, the snapshots need hold no process but those of this PID. */
    EndedProcesses ended; /* In a joined interval. */
} ReplayOptions;

/* What a replay shows at its present position. */
typedef struct {
    const Snapshot *snapshot; /* Empty until replay_next() or replay_seek() has succeeded. */
    Moment moment;
    CountingSupport support;
    Events events; /* Those of the needs, as they were at the time. */
} ReplayState;

/* The frame source must outlast it. */
Replay *replay_open(FrameSource *source, ReplayOptions options);
/* Another replay of the same frames, which shows them one at a time. */
Replay *replay_fork(const Replay *replay, int32_t only);
/* Another replay, which stands on one interval: those of `frames` joined, up to the first break.
 * It shows every process, and no counts of events. NULL if the frames hold no interval. */
Replay *replay_fork_joined(const Replay *replay, FrameRange frames);
/* It accepts NULL. */
void replay_close(Replay *replay);

const ReplayState *replay_state(const Replay *replay);
FrameSource *replay_frames(const Replay *replay);
RecordedEvents *replay_recorded_events(Replay *replay);
/* The numbers of the frames that it plays. After a clock was put back, that range also holds frames
 * of other times, which replay_covers() tells apart. */
FrameRange replay_range(const Replay *replay);
/* From --from to --to. An end that was not given is infinite. */
Period replay_period(const Replay *replay);
bool replay_covers(const Replay *replay, double time);
/* The frames that have been passed over because they, or one that they need, are damaged. */
uint64_t replay_lost(const Replay *replay);

/* Says which processes and events are wanted. Call it before moving. */
void replay_want(Replay *replay, const Needs *needs);
/* The same for every process, and no event. */
void replay_want_all(Replay *replay);
/* Moves to the next frame of any role, and carries the totals on. */
bool replay_next(Replay *replay, Error *error);
/* With no interval there, it fails and stays at the same time. */
bool replay_seek(Replay *replay, SeekGoal where);
