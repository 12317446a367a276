/* --runs and --baseline: prepares the engine, has the rounds run, and writes the report. */
#include "app/jobs/jobs.h"

#include "app/jobs/command.h"
#include "app/jobs/compare/rounds.h"
#include "app/jobs/compare/runner.h"
#include "base/clock.h"

#include <stdio.h>

/* A flame graph cannot hold the table, so that goes to whichever standard stream the graph is not
 * written to. CSV cannot hold the warnings, so those go to standard error. */
static bool write_report(CompareJob *job) {
    App *app = job->app;
    const Options *options = &app->options;
    const ComparisonReport report = {&job->comparison, &job->diff, (size_t)options->top,
                                     cli_allows_unicode(options)};
    buffer_truncate(&app->text, 0);
    options->format->write_comparison(&report, &app->text);
    app->stopping = false;
    if (!app_write(app, &app->text) || !output_close(&app->output, &app->error))
        return false;
    if (options->format->is_document) {
        buffer_truncate(&app->text, 0);
        comparison_text(&report, &app->text);
        fputs(app->text.data, options->output ? stdout : stderr);
    }
    if (options->format->write_comparison == comparison_csv)
        for (size_t i = 0; i < job->comparison.warnings.count; i++)
            error_print(job->comparison.warnings.items[i]);
    return true;
}

static Status finish(CompareJob *job, Status status) {
    App *app = job->app;
    Comparison *comparison = &job->comparison;
    comparison->interrupted = status == STATUS_INTERRUPTED;
    if (status != STATUS_OK && !comparison->interrupted) {
        fputs(buffer_text(&app->runner->last_output), stderr);
        return status;
    }
    if (comparison->rounds == 0) {
        error_set(&app->error, "interrupted before there was anything to report");
        return status;
    }
    comparison_conclude(comparison);
    if (!write_report(job))
        return STATUS_FAILED;
    if (!comparison->interrupted && rounds_check_main_figure(job) != STATUS_OK)
        return STATUS_FAILED;
    error_set(&app->error, "%s", "");
    if (comparison->interrupted || app->options.fail_above == UNSET ||
        !comparison_is_worse(comparison, app->options.fail_above))
        return status;
    error_set(&app->error, "%s is worse than the baseline by more than %g%%",
              comparison->figures[comparison->main].change.name, app->options.fail_above);
    return STATUS_CHECK_FAILED;
}

/* The engine shows no table here. One refresh gives the columns their facts about the machine. */
static Status prepare_engine(CompareJob *job) {
    App *app = job->app;
    Plan *plan = engine_plan(app->engine);
    plan->columns.count = 0;
    plan->query.sort = column_find_builtin("PID");
    plan->query.selection.command = -1; /* Only our later children are watched. */
    plan->system_wide = false;
    engine_apply(app->engine);
    if (!engine_refresh(app->engine, 0, &app->error) || !app_check_proc_is_live(app))
        return STATUS_FAILED;
    const Options *options = &app->options;
    job->rotation = figures_rotation(&job->comparison, engine_events(app->engine));
    job->request = (SamplingRequest){
        .event = engine_events(app->engine)->items[EVENT_CYCLES],
        .call_graph = options->call_graph != UNSET ? (CallGraph)options->call_graph
                      : options->off_cpu           ? CALL_GRAPH_AUTO
                                                   : options->format->call_graph,
        .off_cpu = options->off_cpu,
    };
    if (options->events.count && !engine_parse_event(app->engine, options->events.items[0],
                                                     &job->request.event, &app->error))
        return STATUS_WRONG_CALL;
    return rounds_check_main_figure(job);
}

Status job_compare(App *app) {
    const uint64_t seed = (uint64_t)(clock_steady() * 1e9);
    CompareJob job = {.app = app,
                      .diff = {.span_name = "run", .merges_threads = true},
                      .random = {0, (unsigned short)(seed >> 16), (unsigned short)seed}};
    Buffer command_line = {0};
    job_add_command_line(app->options.command, &command_line);
    job.comparison.commands[SIDE_BASELINE] = app->options.baseline;
    job.comparison.commands[SIDE_COMMAND] = command_line.data;
    app_print_warnings(app);
    Status status = figures_choose(app, &job.comparison);
    if (status == STATUS_OK)
        status = prepare_engine(&job);
    if (status == STATUS_OK)
        status = finish(&job, rounds_run(&job));
    profile_diff_free(&job.diff);
    comparison_free(&job.comparison);
    buffer_free(&command_line);
    return status;
}
