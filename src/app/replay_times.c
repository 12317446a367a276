#include "app/replay_times.h"

#include "base/clock.h"

enum {
    MINUTE = 60,
    GAP_INTERVALS = 3, /* Frames that are further apart than this have a gap between them. */
};

/* Added to a distance, so that such a moment is chosen only if there is no other. */
static const double last_resort = 1e12;

typedef struct {
    FrameSource *source;
    const char *to; /* The text of --to, or NULL. */
    double now;
} TimeChoice;

/* The interval between a frame and its neighbour; 0 if it has none that way. */
static double interval_beside(FrameSource *source, const FrameLabel *frame, FrameDirection way) {
    FrameLabel neighbour;
    const int64_t number = frame->number + (way == FRAMES_FORWARD ? 1 : -1);
    return source->kind->read(source, number, way, &neighbour, NULL)
               ? fabs(neighbour.time - frame->time)
               : 0;
}

/* Seconds to the nearest frame; 0 if the recorder ran at `time`, or started within that minute. */
static double distance_from_frames(double time, const void *context) {
    FrameSource *source = ((const TimeChoice *)context)->source;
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

static double distance_after(double time, const void *context) {
    const double from = *(const double *)context;
    return time >= from ? time - from : last_resort + from - time;
}

/* With --from, --to means its first occurrence from then on. */
static bool choose_end(const TimeChoice *choice, double from, double *to, Error *error) {
    const CalendarSearch search = {{from, from}, distance_after, &from};
    return calendar_choose(choice->to, choice->now, search, to, error);
}

/* With --to, the best start is one that was recorded, and the next best any that leaves something
 * to replay. */
static double distance_of_start(double from, const void *context) {
    const TimeChoice *choice = context;
    const double distance = distance_from_frames(from, context);
    double to;
    Error error;
    if (!choice->to || !choose_end(choice, from, &to, &error))
        return distance;
    FrameLabel first;
    if (!choice->source->kind->find(choice->source, from, FRAMES_FORWARD, &first) ||
        first.time > to)
        return last_resort + distance;
    return distance > 0 ? 1 : 0;
}

bool replay_times_choose(const Options *options, FrameSource *source, double *from, double *to,
                         Error *error) {
    const TimeChoice choice = {source, options->to, clock_calendar()};
    Period held = {0, 0};
    frame_source_period(source, &held);
    if (!options->from) {
        const CalendarSearch end = {held, distance_from_frames, &choice};
        return !options->to || calendar_choose(options->to, choice.now, end, to, error);
    }
    const CalendarSearch start = {held, distance_of_start, &choice};
    if (!calendar_choose(options->from, choice.now, start, from, error))
        return false;
    if (!options->to)
        return true;
    return choose_end(&choice, *from, to, error) &&
           (*from <= *to || error_set(error, "--to is earlier than --from"));
}
