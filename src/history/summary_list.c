#include "history/summary_list.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/search.h"

#include <stdlib.h>

/* Seconds by which the calendar may differ from the steady clock in one interval. */
static const double clock_slack = 1;

void summary_list_open(SummaryList *list, const Replay *replay) {
    *list = (SummaryList){.reader = replay_fork(replay, 0), .next = replay_range(replay).first};
    replay_want_all(list->reader);
    FrameSource *source = replay_frames(replay);
    FrameLabel label;
    if (source->kind->read(source, replay_range(replay).last, FRAMES_BACKWARD, &label, NULL))
        list->last = label.number;
}

void summary_list_close(SummaryList *list) {
    replay_close(list->reader);
    free(list->items);
    buffer_free(&list->bytes);
    *list = (SummaryList){0};
}

static void add(void *context, const FrameSummary *summary) {
    SummaryList *list = context;
    if (summary->number < list->next || summary->number > replay_range(list->reader).last)
        return;
    const bool skipped = summary->number > list->next;
    list->next = summary->number + 1;
    if (summary->role != FRAME_INTERVAL || !replay_covers(list->reader, summary->time)) {
        list->run_ended = true;
        return;
    }
    RESERVE(list->items, list->capacity, list->count + 1);
    FrameSummary *item = &list->items[list->count++];
    *item = *summary;
    if (list->count > 1 && (list->run_ended || skipped ||
                            fabs(item->time - item[-1].time - item->interval) > clock_slack))
        item->breaks |= BREAK_GAP;
    list->run_ended = false;
}

/* Returns whether the source had a summary of the next frame. */
static bool add_stored(SummaryList *list, const FrameLabel *label) {
    FrameSource *source = replay_frames(list->reader);
    const int64_t before = list->next;
    if (source->kind->summaries && source->kind->summaries(source, label->start, &list->bytes))
        frame_summary_unpack(&list->bytes, label->start, add, list);
    return list->next > before;
}

static bool add_decoded(SummaryList *list) {
    if (!replay_seek(list->reader, (SeekGoal){SEEK_FROM, list->next, 0}))
        return false;
    const ReplayState *state = replay_state(list->reader);
    FrameSummary summary = frame_summary_of(state->snapshot, &(Selection){0});
    summary.number = state->moment.number;
    add(list, &summary);
    return true;
}

bool summary_list_extend(SummaryList *list, double deadline) {
    FrameSource *source = replay_frames(list->reader);
    for (FrameLabel label; source->kind->read(source, list->next, FRAMES_FORWARD, &label, NULL) &&
                           label.number <= replay_range(list->reader).last;) {
        if (!add_stored(list, &label) && !add_decoded(list)) {
            /* Nothing from here on can be decoded, so it is not tried again. */
            if (source->kind->read(source, replay_range(list->reader).last, FRAMES_BACKWARD, &label,
                                   NULL) &&
                label.number >= list->next)
                list->next = label.number + 1;
            list->run_ended = true;
            return false;
        }
        if (clock_steady() >= deadline)
            return true;
    }
    return false;
}

double summary_list_progress(const SummaryList *list) {
    if (list->next > list->last)
        return 1;
    return (double)list->count / ((double)list->count + (double)(list->last - list->next + 1));
}

static bool is_before(const void *summary, const void *number) {
    return ((const FrameSummary *)summary)->number < *(const int64_t *)number;
}

size_t summary_list_find(const SummaryList *list, int64_t number) {
    return search_place(list->items, list->count, sizeof *list->items, is_before, &number);
}
