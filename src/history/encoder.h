/* Encodes snapshots as frames. A whole frame holds everything, and the frames after it hold only
 * what changed. */
#pragma once

#include "base/buffer.h"
#include "history/schema.h"

typedef struct FrameEncoder FrameEncoder;

/* A snapshot, with the conditions that a reader needs to interpret it. */
typedef struct {
    const Snapshot *snapshot;
    const Needs *needs;
    const CountingSupport *support;
    const SpellingList *spellings; /* Or NULL. They must not change. */
    FrameRole role;
} FrameInput;

typedef struct {
    const Buffer *bytes; /* They last until the next call. */
    bool whole;
} Encoded;

/* A stretch is one whole frame and those that follow from it. It ends at `stretch_frames`, and
 * sooner if the changes have come to be slow to read. */
FrameEncoder *encoder_open(size_t stretch_frames);
void encoder_close(FrameEncoder *encoder);

/* The encoder decides when a whole frame is due, and `whole` asks for one before that. Each frame
 * that is not whole needs all since the last that was. */
Encoded encoder_encode(FrameEncoder *encoder, const FrameInput *input, bool whole);
