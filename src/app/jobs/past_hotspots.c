/* --hotspots with --replay: the profile of a period of a recording. */
#include "app/jobs/hotspots.h"

#include "app/jobs/jobs.h"
#include "base/clock.h"
#include "engine/past_profile.h"
#include "model/selection.h"
#include "table/format.h"

#include <stdlib.h>

/* How often a long read looks for signals. */
static const double slice_seconds = 0.1;

static void describe_target(const SampleQuery *query, const PastProfile *past, Buffer *out) {
    const Selection *selection = &query->selection;
    if (selection->user_name && !selection->pid_count)
        buffer_format(out, "the processes of %s", selection->user_name);
    else if (selection->pid_count || selection->by_user)
        buffer_add(out, selection_text(selection).text);
    else
        buffer_add(out, past->builder.state.target);
    if (*query->text)
        buffer_format(out, " (filtered by '%s')", query->text);
    buffer_format(out, " from %s to %s", format_date_and_time(past->player.sampled.first).text,
                  format_date_and_time(past->player.sampled.last).text);
}

static bool write_profile(App *app, const SampleQuery *query, PastProfile *past) {
    Profile *profile = past_profile_build(past, (ProfileFocus){0});
    Buffer target = {0};
    describe_target(query, past, &target);
    profile->target = target.data;
    profile->pid = query->selection.pid_count == 1 ? *query->selection.pids : 0;
    if (app->options.format->call_graph != CALL_GRAPH_NONE)
        hotspots_print_notices(profile);
    app->options.format->write_profile(profile, (size_t)app->options.top, &app->text);
    buffer_free(&target);
    profile_free(profile);
    return app_write(app, &app->text);
}

Status job_past_hotspots(App *app) {
    const Options *options = &app->options;
    const SampleQuery query = {.selection = app_sampled_processes(app), .text = options->filter};
    PastProfile *past =
        past_profile_open(replay_frames(app->replay), replay_period(app->replay), &query);
    past->builder.detail.threads = options->format->labels_threads;
    past->builder.detail.interpreter = options->interpreter;
    hotspots_choose_characters(options);
    while (!app->stopping && past_profile_read(past, clock_steady() + slice_seconds))
        app_take_signals(app);
    const bool written =
        app->stopping ? error_set(&app->error, "stopped before the whole period was read")
                      : past_profile_check(past, &app->error) && write_profile(app, &query, past);
    past_profile_close(past);
    return written ? STATUS_OK : STATUS_FAILED;
}
