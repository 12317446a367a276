/* Decodes frames into snapshots. Frames are untrusted: one that breaks a rule or a limit fails. */
#pragma once

#include "base/buffer.h"
#include "history/schema.h"

typedef struct FrameDecoder FrameDecoder;

/* The contents of the last decoded frame, except its tasks. */
typedef struct {
    Conditions conditions;          /* Its sets are of the reader's events. */
    Snapshot snapshot;              /* A draft with no tasks. */
    Event events[FRAME_EVENTS_MAX]; /* By the frame's own numbers, as are the next three. */
    EventKey keys[FRAME_EVENTS_MAX];
    SpellingList spellings;
    int event_numbers[FRAME_EVENTS_MAX]; /* The reader's number for each; or -1. */
    size_t event_count;
    size_t unread_bytes; /* At the frame's end, where its samples are. */
} Decoded;

/* Counts are numbered as `events` has them by name, or passed over if it is NULL. */
FrameDecoder *decoder_open(const Events *events);
void decoder_close(FrameDecoder *decoder);

/* Fails also for a frame that is neither whole nor the one after the last. After a failure there
 * are no tasks, and only a whole frame will do. */
bool decoder_decode(FrameDecoder *decoder, const Buffer *bytes);
Decoded *decoder_state(FrameDecoder *decoder);

/* The last frame as a snapshot, to which the caller gets a reference. It is made only on request,
 * since most frames are just passed through. With `only` not 0, it has just the processes of that
 * PID. */
const Snapshot *decoder_snapshot(const FrameDecoder *decoder, int32_t only);
/* The same with only the tasks that the last frame added or changed. The others used nothing in the
 * interval, since any use changes a task's totals. */
const Snapshot *decoder_changes(const FrameDecoder *decoder, int32_t only);
