#include "app/jobs/jobs.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static void await_command(App *app) {
    while (!command_ended(app->command)) {
        struct pollfd signals = {app->signals, POLLIN, 0};
        poll(&signals, 1, -1);
        app_take_signals(app);
    }
}

static bool write_row(App *app, Task *summary) {
    Snapshot snapshot = *engine_snapshot(app->engine);
    snapshot.timestamp = clock_calendar();
    const Row row = {.task = summary};
    Report report = app_report(app);
    report.summary = true;
    report.columns = &app->command_columns;
    report.rows = &row;
    report.row_count = 1;
    report.interval = summary->usage.seconds;
    report.context.snapshot = &snapshot;
    report.context.mode = COUNTS_TOTAL;
    return app_write_report(app, &report);
}

/* Metrics have no place for a summary, so their sum is brought up to it. */
static bool write_last_groups(App *app, const Task *summary) {
    engine_add_rest(app->engine, summary);
    const Report report = app_report(app);
    return app_write_report(app, &report);
}

static bool write_summary(App *app, double elapsed) {
    Buffer line = {0};
    buffer_add(&line, app->options.command[0]);
    for (char *const *argument = app->options.command + 1; *argument; argument++)
        buffer_format(&line, " %s", *argument);
    Task *summary = task_new(NULL);
    summary->summary = true;
    summary->key.pid = command_pid(app->command);
    summary->command = shared_text_new(line.data);
    buffer_free(&line);
    snprintf(summary->comm, sizeof summary->comm, "%s", text_base_name(app->options.command[0]));
    summary->usage.seconds = elapsed;
    summary->counted_since = engine_snapshot(app->engine)->now - elapsed;
    command_account(app->command, engine_snapshot(app->engine), summary);
    live_feed_sum_command(app->feed, summary);
    app->stopping = false;
    const bool written =
        app->options.format->exports ? write_last_groups(app, summary) : write_row(app, summary);
    task_release(summary);
    return written;
}

/* The screen has hidden it. Returns whether its file is kept. */
static bool show_output(App *app) {
    enum { LINES_SHOWN = 10 };
    Buffer tail = {0};
    const bool kept = command_take_output(app->command, LINES_SHOWN, &tail);
    buffer_truncate(&app->text, 0);
    for (char *rest = tail.length ? tail.data : NULL; rest;) {
        for (char *line = strsep(&rest, "\n"); line;) {
            text_clean(&app->text, strsep(&line, "\t"));
            buffer_add(&app->text, line ? "\t" : "\n");
        }
        buffer_add(&app->text, rest ? "" : "\n");
    }
    buffer_free(&tail);
    app->stopping = false;
    app_write(app, &app->text);
    return kept;
}

int job_finish_command(App *app, Status status) {
    if (status != STATUS_OK)
        error_print(app->error.message);
    if (status == STATUS_NOT_STARTED)
        return command_status(app->command);
    if (app->interactive && !command_ended(app->command))
        error_print("waiting for the command to end; Ctrl-C interrupts it");
    await_command(app);
    const double elapsed = command_seconds(app->command);
    const int command_result = command_status(app->command);
    if (status != STATUS_OK)
        return STATUS_FAILED_WITH_COMMAND;
    const bool logged = command_output_path(app->command) && show_output(app);
    const bool summed_up = app->options.job == JOB_HOTSPOTS || write_summary(app, elapsed);
    if (!summed_up || !output_close(&app->output, &app->error)) {
        error_print(app->error.message);
        return STATUS_FAILED_WITH_COMMAND;
    }
    if (logged) {
        error_set(&app->error, "the command's output is in %s", command_output_path(app->command));
        error_print(app->error.message);
    }
    return command_result;
}
