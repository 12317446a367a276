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
    /* Gets the packed summaries of the stretch that begins with frame `start`. False if they are
     * missing or damaged. It is NULL for a source that keeps none. */
    bool (*summaries)(FrameSource *source, int64_t start, Buffer *bytes);
} FrameSourceKind;

/* The first member of each frame source's own structure. */
struct FrameSource {
    const FrameSourceKind *kind;
    Error failure; /* Why frames could not be read at all; else empty. */
};

/* The earliest and the latest time of any frame. False if there is none. */
bool frame_source_period(FrameSource *source, Period *period);

/* Seconds to the nearest frame; 0 if the recorder ran at `time`, or started within that minute. */
double frame_source_distance(FrameSource *source, double time);

/* Reads a time as calendar_choose() does. A time of day means the last day on which it was
 * recorded. */
bool frame_source_parse_time(FrameSource *source, const char *text, double *time, Error *error);
