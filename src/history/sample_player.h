/* Gives the samples of a period from a frame source, a frame at a time. */
#pragma once

#include "history/player.h"
#include "history/sample_decoder.h"

typedef struct {
    Player player;
    SampleDecoder decoder;
    Period period; /* Seconds since 1970. */
    FrameRange frames;
    Period sampled;         /* From the first to the last time at which samples were kept. */
    double sampled_seconds; /* Of the period so far: those in which samples were being kept. */
    double recorded_seconds;
    bool damaged;
} SamplePlayer;

void sample_player_open(SamplePlayer *samples, FrameSource *source, Period period);
void sample_player_close(SamplePlayer *samples);
/* Extends `frames` to the source's new frames that may hold samples of the period. Returns whether
 * there are any. */
bool sample_player_extend(SamplePlayer *samples);

/* Moves to the next frame, and returns false at the end. `set` becomes NULL if that frame is of no
 * use. Otherwise it has those of the frame's samples that lie in the period, and lasts until the
 * next call. */
bool sample_player_step(SamplePlayer *samples, const SampleSet **set);

/* That frame's processes, to which the caller gets a reference. */
const Snapshot *sample_player_snapshot(const SamplePlayer *samples);
/* The share of the frames that it has passed, from 0 to 1. */
double sample_player_progress(const SamplePlayer *samples);
