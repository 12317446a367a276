#include "ui/past/time_keys.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/past.h"
#include "table/format.h"
#include "ui/past/banner.h"
#include "ui/past/detail_graphs.h"
#include "ui/past/peaks.h"
#include "ui/past/timeline.h"
#include "ui/table/selection.h"
#include "ui/widgets/prompt.h"

static bool go(Ui *ui, SeekGoal where) {
    ui->timeline.search_direction = 0;
    const bool found = engine_seek(ui->engine, where);
    selection_find(ui);
    return found;
}

static void say_there_is_no_more(Ui *ui, int direction) {
    const TimeMode time_mode = engine_time_mode(ui->engine);
    if (time_mode == TIME_MODE_REPLAY)
        ui_say(ui, LOOK_WARNING, "The recording %s here.", direction < 0 ? "begins" : "ends");
    else if (!ui_option(ui, OPTION_HISTORY_MEMORY))
        ui_say(ui, LOOK_WARNING, "History is turned off. Give it memory in Setup, under Display.");
    else
        ui_say(ui, LOOK_WARNING, direction < 0 ? "History begins here." : "This is now.");
}

ACTION(action_step_time) {
    if (!go(ui, (SeekGoal){.kind = argument < 0 ? SEEK_BACK : SEEK_ON}))
        say_there_is_no_more(ui, argument);
}

static void go_to_point(Ui *ui, size_t point) {
    const SummaryList *points = &ui->timeline.data.points;
    if (point < points->count)
        go(ui, (SeekGoal){SEEK_UP_TO, points->items[point].number, 0});
}

/* The peaks of a zoomed window come first, and then those of the whole timeline. */
static void go_to_peak(Ui *ui, int direction) {
    const TimelineState *state = &ui->timeline;
    const PointRange ranges[] = {state->window, {0, state->data.points.count}};
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        const size_t peak = peaks_find_next(&state->data, ranges[i], direction);
        if (peak < ranges[i].end) {
            go_to_point(ui, peak);
            return;
        }
    }
    ui_say(ui, LOOK_WARNING, "There is no %s peak.", direction < 0 ? "earlier" : "later");
}

/* Only the whole timeline can say what a peak is, so the search waits until that has been read. */
static void continue_search(Ui *ui) {
    TimelineState *state = &ui->timeline;
    const int direction = state->search_direction;
    if (direction == 0)
        return;
    if (state->busy) {
        ui_say(ui, LOOK_PLAIN, "Looking for the peak: %.0f%%",
               floor(99 * timeline_progress(&state->data)));
        return;
    }
    state->search_direction = 0;
    ui->message_until = 0;
    go_to_peak(ui, direction);
}

ACTION(action_find_peak) {
    if (engine_time_mode(ui->engine) == TIME_MODE_LIVE &&
        (argument > 0 || !go(ui, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0}))) {
        say_there_is_no_more(ui, argument);
        return;
    }
    timeline_fill(ui);
    ui->timeline.search_direction = argument;
    continue_search(ui);
}

static bool details_unfinished(const Ui *ui) {
    return ui->detail_trace.unfinished && engine_plan(ui->engine)->focus.pid != 0;
}

bool time_keys_have_work(const Ui *ui) {
    return ui->timeline.busy || ui->timeline.search_direction != 0 || details_unfinished(ui);
}

bool time_keys_work(Ui *ui) {
    static const double redraw_seconds = 0.2;
    if (!time_keys_have_work(ui))
        return false;
    if (details_unfinished(ui)) {
        detail_graphs_fill(ui);
        return !details_unfinished(ui);
    }
    timeline_fill(ui);
    continue_search(ui);
    return !ui->timeline.busy || clock_steady() >= ui->timeline.drawn_at + redraw_seconds;
}

ACTION(action_zoom_time) {
    enum { ZOOM_FACTOR = 4, POINTS_MIN = 32 };
    TimelineState *state = &ui->timeline;
    if (engine_time_mode(ui->engine) == TIME_MODE_LIVE) {
        ui_say(ui, LOOK_WARNING, "The timeline is shown in the past. Press ( to go back.");
        return;
    }
    timeline_fill(ui);
    const size_t all = state->data.points.count;
    const size_t shown = state->window.end - state->window.first;
    /* Zooming in ends where each point has a cell of its own. */
    const size_t least = (size_t)clamp(timeline_width(ui), POINTS_MIN, INT32_MAX);
    if (argument > 0 ? shown <= least : shown == all)
        ui_say(ui, LOOK_WARNING,
               argument > 0 ? "The timeline shows every refresh already."
                            : "This is the whole timeline.");
    else if (argument > 0)
        state->zoomed_points = shown / ZOOM_FACTOR > least ? shown / ZOOM_FACTOR : least;
    else
        state->zoomed_points = (shown + 1) * ZOOM_FACTOR < all ? shown * ZOOM_FACTOR : 0;
}

static void react_to_time(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    Period period;
    double time;
    Error error;
    if (event != PROMPT_DONE || ui->prompt.text.length == 0)
        return;
    if (!frame_source_period(engine_frames(ui->engine), &period))
        say_there_is_no_more(ui, -1);
    else if (!frame_source_parse_time(engine_frames(ui->engine), ui->prompt.text.data, &time,
                                      &error))
        ui_say(ui, LOOK_BAD, "%s.", error.message);
    else if (!go(ui, (SeekGoal){SEEK_TO_TIME, 0, time}) || time < period.first - 1 ||
             time > period.last)
        ui_say(ui, LOOK_WARNING, "There is only %s to %s.", format_date_and_time(period.first).text,
               format_date_and_time(period.last).text);
}

/* A click on the timeline comes as this key, with the point's number plus one. */
ACTION(action_go_to_time) {
    if (input.index > 0)
        go_to_point(ui, input.index - 1);
    else
        prompt_open(ui, "Go to (03:00, 5m ago)", "", prompt_plain_bar, react_to_time);
}

ACTION(action_return_to_now) {
    ui->timeline.search_direction = 0;
    engine_return(ui->engine);
    selection_find(ui);
}

/* In the present the baseline is the oldest interval of history, or the present if there is none.
 */
ACTION(action_set_baseline) {
    Engine *engine = ui->engine;
    if (banner_key_ends_comparison(ui))
        engine_set_baseline(engine, NULL, NULL);
    else if (engine_time_mode(engine) != TIME_MODE_LIVE || !engine_set_oldest_baseline(engine))
        engine_set_baseline(engine, engine_snapshot(engine), engine_events(engine));
    ui_apply(ui);
    selection_show_top(ui);
}

bool time_keys_refuse(Ui *ui, Action *action) {
    static const struct {
        Action *action;
        const char *why;
    } refusals[] = {
        {action_blocking, "Where threads block can be sampled only in the present."},
        {action_show_environment, "Environments are never kept."},
        {action_show_files, "Open files are not kept."},
        {action_show_locks, "File locks are not kept."},
        {action_switch_counting, "The way of counting can change only in the present."},
        {action_reset_totals, "Totals in the past stay as they were counted."},
    };
    for (size_t i = 0; engine_time_mode(ui->engine) != TIME_MODE_LIVE && i < LENGTH(refusals);
         i++) {
        if (refusals[i].action == action) {
            ui_say(ui, LOOK_WARNING, "%s", refusals[i].why);
            return true;
        }
    }
    return false;
}
