#include "app/run.h"

#include "app/baseline.h"
#include "app/files.h"
#include "app/held_stderr.h"
#include "app/jobs/compare/runner.h"
#include "app/jobs/jobs.h"
#include "app/prepare.h"
#include "app/recording.h"
#include "app/uses.h"
#include "platform/privileges.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    Status (*run)(App *app);
    bool needs_engine, needs_settings;
} jobs[JOB_COUNT] = {
    [JOB_MONITOR] = {job_batch, true, true},
    [JOB_RECORD] = {job_batch, true, true},
    [JOB_REPLAY] = {job_replay, true, true},
    [JOB_SUMMARY] = {job_summary, true, false},
    [JOB_HELP] = {job_help, false, false},
    [JOB_VERSION] = {job_version, false, false},
    [JOB_LIST_COLUMNS] = {job_list_columns, true, true},
    [JOB_LIST_EVENTS] = {job_list_events, true, false},
    [JOB_EXPLAIN_EVENT] = {job_explain_event, true, false},
    [JOB_DOCTOR] = {job_doctor, true, false},
    [JOB_SELF_TEST] = {job_self_test, true, false},
    [JOB_IMPORT_HTOPRC] = {job_import, false, false},
    [JOB_HOTSPOTS] = {job_hotspots, true, false},
    [JOB_PAST_HOTSPOTS] = {job_past_hotspots, true, false},
    [JOB_COMPARE] = {job_compare, true, true},
};

static unsigned uses_of_app(const App *app, bool columns_need_bpf) {
    return uses_of(&(RunFacts){.options = &app->options,
                               .interactive = app->interactive,
                               .has_engine = jobs[app->options.job].needs_engine,
                               .columns_need_bpf = columns_need_bpf});
}

/* CAP_BPF is kept until the columns are known. No thread has started by then. */
static void drop_unneeded_bpf(App *app) {
    const unsigned without = uses_of_app(app, false);
    if (without == uses_of_app(app, true))
        return;
    const Needs needs = plan_needs(engine_plan(app->engine), engine_events(app->engine));
    if (!((needs.wants.sources | needs.shown) & SOURCES_OF_BPF))
        privileges_settle(without);
}

static bool open_engine(App *app) {
    const Options *options = &app->options;
    if (options->replay) {
        if (!recording_open_replay(app))
            return false;
        app->engine = engine_open_replay(app->replay);
        return true;
    }
    app->feed = live_feed_open(
        (LiveOptions){options->proc_root, options->scope, options->no_counters}, &app->error);
    if (!app->feed)
        return false;
    app->engine = engine_open(app->feed);
    return true;
}

/* Chooses between the screen and reports, and where reports go without --output. */
static Status choose_destination(App *app) {
    const Options *options = &app->options;
    const bool has_screen = options->job == JOB_MONITOR || options->job == JOB_REPLAY;
    app->interactive = has_screen && !options->batch && isatty(STDOUT_FILENO);
    if (app->interactive && (options->top || options->output)) {
        error_set(&app->error, "%s needs --batch", options->top ? "--top" : "--output");
        return STATUS_WRONG_CALL;
    }
    if (app->interactive && options->fail_on_match) {
        error_set(&app->error, "--fail-on-match needs --batch");
        return STATUS_WRONG_CALL;
    }
    const bool command_writes =
        options->command && !app->interactive && options->job != JOB_COMPARE;
    app->report_stream = command_writes ? STDERR_FILENO : STDOUT_FILENO;
    if (options->output || !options->format->is_document || !options->samples)
        return STATUS_OK;
    if (isatty(app->report_stream)) {
        error_set(&app->error, "a terminal cannot show this format; add --output=FILE.%s",
                  options->format->name);
        return STATUS_WRONG_CALL;
    }
    if (app->report_stream == STDERR_FILENO)
        app->report_stream = held_stderr_begin(&app->error);
    return app->report_stream >= 0 ? STATUS_OK : STATUS_FAILED;
}

static Status start(App *app) {
    const Options *options = &app->options;
    if (!privileges_check(&app->error))
        return STATUS_FAILED;
    Status status = choose_destination(app);
    if (status == STATUS_OK && options->job == JOB_COMPARE)
        status = runner_open(app);
    if (status != STATUS_OK)
        return status;
    if (options->command && !app->runner &&
        !(app->command = command_start(options->command, app->interactive, &app->error)))
        return STATUS_FAILED;
    privileges_settle(uses_of_app(app, true));
    if (!files_check(app))
        return STATUS_WRONG_CALL;
    if (options->format->load && !options->format->load(&app->error))
        return STATUS_FAILED;
    if (jobs[options->job].needs_engine && !open_engine(app))
        return STATUS_FAILED;
    status = jobs[options->job].needs_settings ? prepare(app) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    drop_unneeded_bpf(app);
    if (!baseline_load(app) || !output_open(&app->output, options->output, app->report_stream,
                                            options->format->exports, &app->error))
        return STATUS_FAILED;
    app->signals = signals_open(app->interactive);
    if (app->signals >= 0)
        return STATUS_OK;
    error_set(&app->error, "cannot watch for signals: %s", strerror(errno));
    return STATUS_FAILED;
}

static int run_job(App *app) {
    app->signals = -1;
    Status status = start(app);
    if (status == STATUS_OK)
        status = app->interactive ? job_screen(app) : jobs[app->options.job].run(app);
    if (app->command_released)
        return job_finish_command(app, status);
    if (status == STATUS_OK && !(recording_close(app) && output_close(&app->output, &app->error)))
        status = STATUS_FAILED;
    if (status != STATUS_OK)
        error_print(app->error.message);
    return (int)(status == STATUS_FAILED && app->options.command ? STATUS_FAILED_WITH_COMMAND
                                                                 : status);
}

int app_run(App *app) {
    const int status = run_job(app);
    return status == STATUS_OK && app->matched ? STATUS_CHECK_FAILED : status;
}

void app_free(App *app) {
    files_remove_unused(app);
    output_close(&app->output, &app->error);
    buffer_free(&app->text);
    command_free(app->command);
    runner_close(app);
    column_list_free(&app->command_columns);
    engine_close(app->engine);
    recording_close(app);
    store_close(app->store, &app->error);
    store_close(app->baseline_store, &app->error);
    spelling_list_free(&app->spellings);
    string_list_free(&app->extras);
    string_list_free(&app->warnings);
    settings_free(&app->settings);
    free(app->settings_path);
    if (app->report_stream > STDERR_FILENO)
        held_stderr_end(app->report_stream, app->reports > 0);
    cli_free(&app->options);
}
