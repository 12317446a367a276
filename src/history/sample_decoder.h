/* Reads the samples at the end of each frame of a stretch, in order. They are untrusted. */
#pragma once

#include "history/wire.h"
#include "model/samples.h"

/* Zero-initialise it. */
typedef struct {
    /* The last frame's samples, with times in seconds since 1970. Its table and its tasks are
     * those of the whole stretch, so it changes with each frame, and cannot be held. */
    SampleSet set;
    Unpacker unpacker;
    const Location **locations; /* By the file's numbers. */
    const Stack **stacks;
    size_t location_count, location_capacity, stack_count, stack_capacity;
    bool broken; /* A definition may be missing, until the next whole frame. */
} SampleDecoder;

typedef enum { FRAME_HAS_NO_SAMPLES, FRAME_HAS_SAMPLES, FRAME_SAMPLES_DAMAGED } SamplesFound;

/* `bytes` is what follows the frame's tasks, and `timestamp` is the frame's. */
SamplesFound sample_decoder_decode(SampleDecoder *decoder, const Buffer *bytes, bool whole,
                                   double timestamp);
void sample_decoder_free(SampleDecoder *decoder);
