/* Writes the reports of a recording, without waiting between them. */
#include "app/jobs/jobs.h"

#include "engine/past.h"
#include "history/replay.h"
#include "table/format.h"

#include <inttypes.h>

static void warn_of_breaks(App *app, const Snapshot *snapshot) {
    if (!snapshot->breaks)
        return;
    buffer_truncate(&app->text, 0);
    buffer_format(&app->text, "the report of %s comes ",
                  format_timestamp(snapshot->timestamp).text);
    breaks_describe(&app->text, snapshot->breaks);
    error_print(app->text.data);
}

static bool write_summary(App *app) {
    const TaskList *tasks = &engine_snapshot(app->engine)->processes;
    if (tasks->count == 0 || app->options.format->exports)
        return true;
    const Row row = {.task = tasks->items[0]};
    Report report = app_report(app);
    report.summary = true;
    report.rows = &row;
    report.row_count = 1;
    report.interval = row.task->usage.seconds;
    report.context.mode = COUNTS_TOTAL;
    return app_write_report(app, &report);
}

static bool write_interval(App *app) {
    Engine *engine = app->engine;
    const Options *options = &app->options;
    const Moment *moment = engine_moment(engine);
    if (options->threads && !moment->threads)
        return error_set(&app->error, "%s has no threads at %s: record with --threads",
                         options->replay,
                         format_timestamp(engine_snapshot(engine)->timestamp).text);
    if (options->group_by == GROUP_BY_CPU && !engine_snapshot(engine)->system_wide)
        return error_set(&app->error, "%s has no counts of CPUs at %s: record with -a",
                         options->replay,
                         format_timestamp(engine_snapshot(engine)->timestamp).text);
    /* -d joins intervals, and a process that ended within one may be what the user looks for. */
    const EndedRows ended =
        moment->by_name || options->selection.pid_count || options->delay || job_shows_endings(app)
            ? ENDED_SHOWN
            : ENDED_HIDDEN;
    if (engine_plan(engine)->query.ended != ended) {
        engine_plan(engine)->query.ended = ended;
        engine_apply(engine);
    }
    warn_of_breaks(app, engine_snapshot(engine));
    const Report report = app_report(app);
    return app_write_report(app, &report);
}

static bool write_frame(App *app, FrameRole role) {
    if (role == FRAME_OPENING)
        return true;
    return role == FRAME_SUMMARY ? write_summary(app) : write_interval(app);
}

Status job_replay(App *app) {
    Engine *engine = app->engine;
    const Options *options = &app->options;
    job_adapt_plan(app);
    engine_apply(engine);
    app_print_warnings(app);
    const uint64_t default_limit = options->batch ? UINT64_MAX : 1;
    const uint64_t limit = options->iterations ? (uint64_t)options->iterations : default_limit;
    while (app->reports < limit && !app->stopping && engine_refresh(engine, 0, &app->error)) {
        const FrameRole role = engine_moment(engine)->role;
        if (!write_frame(app, role))
            return STATUS_FAILED;
        app_take_signals(app);
    }
    if (replay_lost(app->replay) > 0) {
        error_set(&app->error, "%s is damaged: %" PRIu64 " of its frames could not be read",
                  options->replay, replay_lost(app->replay));
        error_print(app->error.message);
    }
    const Error *failure = &replay_frames(app->replay)->failure;
    if (*failure->message)
        app->error = *failure;
    else if (app->reports == 0 && !app->stopping)
        error_set(&app->error, "%s holds no interval to report", options->replay);
    else
        return STATUS_OK;
    return STATUS_FAILED;
}
