#include "history/frame_source.h"

#include "base/clock.h"

enum {
    MINUTE = 60,
    GAP_INTERVALS = 3, /* Frames that are further apart than this have a gap between them. */
};

bool frame_source_period(FrameSource *source, Period *period) {
    FrameLabel first;
    FrameLabel last;
    if (!source->kind->find(source, -INFINITY, FRAMES_FORWARD, &first) ||
        !source->kind->find(source, INFINITY, FRAMES_BACKWARD, &last))
        return false;
    *period = (Period){first.time, last.time};
    return true;
}

/* The interval between a frame and its neighbour; 0 if it has none that way. */
static double interval_beside(FrameSource *source, const FrameLabel *frame, FrameDirection way) {
    FrameLabel neighbour;
    const int64_t number = frame->number + (way == FRAMES_FORWARD ? 1 : -1);
    return source->kind->read(source, number, way, &neighbour, NULL)
               ? fabs(neighbour.time - frame->time)
               : 0;
}

double frame_source_distance(FrameSource *source, double time) {
    FrameLabel before;
    FrameLabel after;
    const bool has_before = source->kind->find(source, time, FRAMES_BACKWARD, &before);
    if (!source->kind->find(source, time, FRAMES_FORWARD, &after))
        return has_before ? fabs(time - before.time) : INFINITY;
    if (after.time - time < MINUTE)
        return 0;
    if (!has_before)
        return after.time - time;
    const double earlier = interval_beside(source, &before, FRAMES_BACKWARD);
    const double later = interval_beside(source, &after, FRAMES_FORWARD);
    const double interval = earlier > 0 && later > 0 ? fmin(earlier, later) : earlier + later;
    if (after.time - before.time <= GAP_INTERVALS * interval)
        return 0;
    return fmin(fabs(time - before.time), after.time - time);
}

static double distance(double time, const void *source) {
    return frame_source_distance((FrameSource *)source, time);
}

bool frame_source_parse_time(FrameSource *source, const char *text, double *time, Error *error) {
    CalendarSearch search = {.distance = distance, .context = source};
    frame_source_period(source, &search.period);
    return calendar_choose(text, clock_calendar(), search, time, error);
}
