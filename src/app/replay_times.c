#include "app/replay_times.h"

#include "base/clock.h"

/* Added to a distance, so that such a moment is chosen only if there is no other. */
static const double last_resort = 1e12;

typedef struct {
    FrameSource *source;
    const char *to; /* The text of --to, or NULL. */
    double now;
} TimeChoice;

static double distance_after(double time, const void *context) {
    const double from = *(const double *)context;
    return time >= from ? time - from : last_resort + from - time;
}

/* With --from, --to means its first occurrence from then on. */
static bool choose_end(const TimeChoice *choice, double from, double *to, Error *error) {
    const CalendarSearch search = {{from, from}, distance_after, &from};
    return calendar_choose(choice->to, choice->now, search, to, error);
}

/* Ranks the moments that --from can mean. With --to, a moment at which the recorder ran is best,
 * and next best is one that has any frame between it and --to. */
static double distance_of_start(double from, const void *context) {
    const TimeChoice *choice = context;
    const double distance = frame_source_distance(choice->source, from);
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
    if (!options->from)
        return !options->to || frame_source_parse_time(source, options->to, to, error);
    Period held = {0, 0};
    frame_source_period(source, &held);
    const CalendarSearch start = {held, distance_of_start, &choice};
    if (!calendar_choose(options->from, choice.now, start, from, error))
        return false;
    if (!options->to)
        return true;
    return choose_end(&choice, *from, to, error) &&
           (*from <= *to || error_set(error, "--to is earlier than --from"));
}
