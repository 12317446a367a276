/* A few figures for each frame. A recording keeps them beside its frames, so that the timeline and
 * --summary can cover a week without decoding it. docs/file-format.md gives the format. */
#pragma once

#include "base/buffer.h"
#include "model/moment.h"
#include "model/snapshot.h"

/* Recordings hold the figures in this order, so a new one goes last. Traffic is in bytes a second.
 */
typedef enum {
    /* Of the whole machine. The first two are percentages of all that it has. */
    SUMMARY_CPU,
    SUMMARY_MEMORY,
    SUMMARY_DISK,
    SUMMARY_NETWORK,
    /* The highest of any process. CPU time is 100 for each core. */
    SUMMARY_TOP_CPU,
    SUMMARY_TOP_RESIDENT,
    SUMMARY_TOP_IO,
    /* What incidents are found by: the machine's use, or the sum over the recorded processes if
     * those are only a part of it. */
    SUMMARY_USED_CPU,
    SUMMARY_USED_MEMORY,
    SUMMARY_USED_IO,
    SUMMARY_USED_NETWORK,
    SUMMARY_THROTTLED,
    SUMMARY_OOM_KILLS,
    SUMMARY_FIGURE_COUNT,
} SummaryFigure;

typedef struct {
    int64_t number;
    double time; /* Of the interval's end, in seconds since 1970. */
    float interval;
    float figures[SUMMARY_FIGURE_COUNT]; /* NAN for one that was not measured. */
    uint16_t estimates;                  /* Bit i says that figure i is not exact. */
    uint8_t role;                        /* A FrameRole. */
    bool whole_machine;                  /* Every process of the machine was recorded. */
    Breaks breaks;                       /* It is not stored, but worked out by the reader. */
    uint16_t joined; /* Earlier frames that frame_summary_join() has added. It is not stored. */
} FrameSummary;

_Static_assert(SUMMARY_FIGURE_COUNT <= 16, "`estimates` has a bit for each figure");

/* Of the processes that `selection` covers. The caller sets the number and the role. */
FrameSummary frame_summary_of(const Snapshot *snapshot, const Selection *selection);
Value frame_summary_value(const FrameSummary *summary, SummaryFigure figure);

/* Extends `sum` by the interval that follows it. */
void frame_summary_join(FrameSummary *sum, const FrameSummary *next);

/* What one process adds to a figure from SUMMARY_USED_CPU on. */
Value frame_summary_share(const Task *process, SummaryFigure figure);

/* The summaries of one stretch, each stored as its difference from the one before. */
typedef struct {
    Buffer bytes;
    FrameSummary last;
} PackedSummaries;

/* `first` starts a new stretch. */
void frame_summary_pack(PackedSummaries *packed, const FrameSummary *summary, bool first);

typedef void SummaryVisitor(void *context, const FrameSummary *summary);
/* Visits the summaries of the stretch that begins with frame `start`, up to the first bad one. */
void frame_summary_unpack(const Buffer *bytes, int64_t start, SummaryVisitor *visit, void *context);
