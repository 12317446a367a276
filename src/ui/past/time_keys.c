#include "ui/past/time_keys.h"

#include "base/alloc.h"
#include "engine/past.h"
#include "table/format.h"
#include "ui/past/timeline.h"
#include "ui/table/selection.h"
#include "ui/widgets/prompt.h"

static bool go(Ui *ui, SeekGoal where) {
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
    if (point < ui->timeline.count)
        go(ui, (SeekGoal){SEEK_UP_TO, ui->timeline.points[point].number, 0});
}

/* A third of the way from the mean to the highest, so that one peak does not hide all others. */
static double peak_threshold(const Bars *graph) {
    double sum = 0;
    for (size_t point = 0; point < graph->count; point++)
        sum += bars_value(graph, point).number;
    const double mean = sum / (double)graph->count;
    return mean + (bars_value(graph, bars_peak(graph, 0, graph->count)).number - mean) / 3;
}

/* Each run of points above the threshold has one peak. Returns the count if there is none. */
static size_t nearest_peak(const Bars *graph, size_t cursor, int direction) {
    const double threshold = peak_threshold(graph);
    size_t found = graph->count;
    for (size_t first = 0, end; first < graph->count; first = end + 1) {
        for (end = first; end < graph->count && bars_value(graph, end).number > threshold;)
            end++;
        const size_t peak = bars_peak(graph, first, end);
        if (end > first && direction > 0 && peak > cursor)
            return peak;
        found = end > first && direction < 0 && peak < cursor ? peak : found;
    }
    return found;
}

ACTION(action_find_peak) {
    if (engine_time_mode(ui->engine) == TIME_MODE_LIVE &&
        (argument > 0 || !go(ui, (SeekGoal){SEEK_UP_TO, FRAME_NUMBER_MAX, 0}))) {
        say_there_is_no_more(ui, argument);
        return;
    }
    timeline_fill(ui);
    const TimeTrace *trace = &ui->timeline;
    const Bars graph = timeline_graph(ui);
    if (graph.count == 0)
        return;
    const size_t peak = nearest_peak(&graph, trace->cursor, argument);
    if (peak < graph.count) {
        go_to_point(ui, peak);
        return;
    }
    const SeekGoal beyond =
        argument < 0 ? (SeekGoal){SEEK_UP_TO, trace->points[0].number - 1, 0}
                     : (SeekGoal){SEEK_FROM, trace->points[trace->count - 1].number + 1, 0};
    if (!go(ui, beyond)) {
        ui_say(ui, LOOK_WARNING, "There is no %s peak.", argument < 0 ? "earlier" : "later");
        return;
    }
    /* The next stretch of the timeline starts afresh around the cursor. */
    trace_free(&ui->timeline);
    ui_say(ui, LOOK_PLAIN, "No peak up to here. Press it again to look further.");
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
    engine_return(ui->engine);
    selection_find(ui);
}

bool time_keys_refuse(Ui *ui, Action *action) {
    static const struct {
        Action *action;
        const char *why;
    } refusals[] = {
        {action_hotspots, "Functions can be sampled only in the present."},
        {action_machine_hotspots, "Functions can be sampled only in the present."},
        {action_blocking, "Stacks can be sampled only in the present."},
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
