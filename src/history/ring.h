/* The live screen's history: the latest frames, in memory. */
#pragma once

#include "history/encoder.h"
#include "history/frame_source.h"

typedef struct HistoryRing HistoryRing;

/* It keeps nothing until it is given limits. */
HistoryRing *history_ring_open(void);
void history_ring_close(HistoryRing *ring);
FrameSource *history_ring_frames(HistoryRing *ring);
FrameRange history_ring_range(const HistoryRing *ring);

/* Keeps at least the last `seconds`, unless that would take more than `bytes`. */
void history_ring_limit(HistoryRing *ring, double seconds, size_t bytes);

/* The ring holds the newest snapshot by reference, and encodes it only when the next comes or when
 * its frame is read. It copies what `input` points to, except the events, which must outlast the
 * ring. */
void history_ring_add(HistoryRing *ring, const FrameInput *input);
/* Replaces the newest snapshot by one of the same interval for which more has been read. It does
 * nothing once that has been encoded, or if the totals have been restarted since. */
void history_ring_revise(HistoryRing *ring, const Snapshot *snapshot);
