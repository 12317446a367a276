/* Positions in history: in the live screen's, or in a recording. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FRAME_INTERVAL,
    FRAME_OPENING, /* Where a run's totals start from. It has no report. */
    FRAME_SUMMARY, /* Its one task is the total of a command. */
} FrameRole;

#define FRAME_NUMBER_MAX (INT64_MAX / 2)

/* The position of a replayed snapshot. */
typedef struct {
    int64_t number; /* Of its last frame. */
    FrameRole role;
    bool by_name; /* Its processes were chosen by PID or as a command. */
    bool threads; /* It has their threads. */
} Moment;

typedef struct {
    enum {
        SEEK_BACK,
        SEEK_ON,
        SEEK_FROM,    /* The first interval from `number` on. */
        SEEK_UP_TO,   /* The last up to `number`. */
        SEEK_TO_TIME, /* The one that covers `time`, or else the next, or else the last. */
    } kind;
    int64_t number;
    double time; /* Seconds since 1970. */
} SeekGoal;
