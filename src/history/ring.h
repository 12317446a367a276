/* The live screen's history: the latest frames, in memory. */
#pragma once

#include "history/encoder.h"
#include "history/frame_source.h"

typedef struct HistoryRing HistoryRing;

HistoryRing *history_ring_open(void);
void history_ring_close(HistoryRing *ring);
FrameSource *history_ring_frames(HistoryRing *ring);
FrameRange history_ring_range(const HistoryRing *ring);
void history_ring_clear(HistoryRing *ring);

/* Keeps at least the last `seconds`, unless that would take more than `bytes`. */
void history_ring_add(HistoryRing *ring, const Scene *scene, double seconds, size_t bytes);
