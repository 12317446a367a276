/* Writes the engine's table as a report. */
#include "app/app.h"

#include "app/recording.h"
#include "engine/past.h"
#include "report/top.h"

#include <unistd.h>

Report app_report(const App *app) {
    Engine *engine = app->engine;
    return (Report){
        .columns = &engine_plan(engine)->columns,
        .rows = engine_table(engine)->rows,
        .row_count = top_count(engine_table(engine)->count, (size_t)app->options.top),
        .context = engine_context(engine),
        .baseline = engine_baseline(engine),
        .scope = engine_counting_support(engine)->scope,
        .group_by = engine_plan(engine)->group_by,
        .interval = engine_snapshot(engine)->interval,
        .coverage = engine_coverage(engine),
        .obstacle = engine_counting_support(engine)->obstacle,
        .on_terminal = isatty(app->output.descriptor),
        .first = app->reports == 0,
        .unicode = cli_allows_unicode(&app->options),
    };
}

bool app_write_report(App *app, const Report *report) {
    app->reports++;
    app->matched |= app->options.fail_on_match && !report->summary && report->row_count > 0;
    if (report->summary && !recording_add_summary(app, report))
        return false;
    if (app->options.job == JOB_RECORD)
        return true;
    buffer_truncate(&app->text, 0);
    app->options.format->write_table(report, &app->text);
    return app_write(app, &app->text);
}
