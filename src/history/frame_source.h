/* Numbered frames in order, in memory or in a file. */
#pragma once

#include "base/buffer.h"
#include "base/calendar.h"

#include <math.h>
#include <stdint.h>

typedef struct FrameSource FrameSource;

typedef struct {
    int64_t number; /* From 1. */
    int64_t start;  /* The number of the whole frame that it follows from. */
    double time;    /* Seconds since 1970. */
} FrameLabel;

typedef struct {
    int64_t first, last;
} FrameRange;

typedef enum { FRAMES_FORWARD, FRAMES_BACKWARD } FrameDirection;

typedef struct {
    /* Finds the frame of that number or, failing that, the nearest that way. If `bytes` is not NULL
     * it gets the frame, or is left empty if that is damaged. */
    bool (*read)(FrameSource *source, int64_t number, FrameDirection way, FrameLabel *label,
                 Buffer *bytes);
    /* The frame whose time is nearest, that way. */
    bool (*find)(FrameSource *source, double time, FrameDirection way, FrameLabel *label);
    /* The lowest and the highest number among the frames from one time to another. */
    bool (*span)(FrameSource *source, double from, double to, FrameRange *range);
} FrameSourceKind;

/* The first member of each frame source's own structure. */
struct FrameSource {
    const FrameSourceKind *kind;
    Error trouble; /* Why frames could not be read at all; else empty. */
};

/* The earliest and the latest time of any frame. False if there is none. */
static inline bool frame_source_period(FrameSource *source, Period *period) {
    FrameLabel first;
    FrameLabel last;
    if (!source->kind->find(source, -INFINITY, FRAMES_FORWARD, &first) ||
        !source->kind->find(source, INFINITY, FRAMES_BACKWARD, &last))
        return false;
    *period = (Period){first.time, last.time};
    return true;
}
