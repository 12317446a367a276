/* The feed that plays frames back, from a recording or from the live screen's history. */
#pragma once

#include "history/frame_source.h"
#include "model/feed.h"

/* Zero-initialised, it gives each frame of the frame source as it is. */
typedef struct {
    bool bounded;
    double from, to; /* Seconds since 1970. Totals start at `from`. */
    double length;   /* Intervals are joined until they are this many seconds long. */
    bool selected;   /* The frames hold only processes that the needs would choose. */
    int32_t only;    /* If not 0, the snapshots need hold no process but those of this PID. */
} ReplayOptions;

/* The frame source must outlast it. It has no snapshot until next() or seek() has succeeded. */
Feed *replay_open(FrameSource *source, ReplayOptions options);

/* These take only a feed that the above has made. */

/* Another feed of the same frames, one at a time. */
Feed *replay_fork(Feed *feed, int32_t only);
FrameSource *replay_frames(Feed *feed);
/* The frames that have been passed over because they, or one that they need, are damaged. */
uint64_t replay_lost(Feed *feed);
