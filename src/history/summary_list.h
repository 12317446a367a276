/* The summary of every interval of a replay, in order. They come from the recording where it has
 * them, and otherwise from decoding the frames, which is slow enough to be done in slices. */
#pragma once

#include "history/frame_summary.h"
#include "history/replay.h"

typedef struct {
    FrameSummary *items;
    size_t count, capacity;

    Replay *reader;
    int64_t next;   /* The number of the first frame that has not been looked at. */
    bool run_ended; /* A frame since the last item was not an interval. */
    int64_t last;   /* The number of the source's last frame, when the list was opened. */
    Buffer bytes;
} SummaryList;

/* Starts an empty list of the frames that `replay` plays. It does not keep `replay`. */
void summary_list_open(SummaryList *list, const Replay *replay);
/* It accepts a list that is zero-initialised, and leaves it so. */
void summary_list_close(SummaryList *list);

/* Adds summaries until the steady clock passes `deadline`. Returns whether more are left. Frames
 * that the source gains later are added by a later call. */
bool summary_list_extend(SummaryList *list, double deadline);

/* The share of the frames that have been looked at, from 0 to 1. */
double summary_list_progress(const SummaryList *list);

/* The place of the first item whose number is at least `number`; `count` if there is none. */
size_t summary_list_find(const SummaryList *list, int64_t number);
