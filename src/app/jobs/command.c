#include "app/jobs/command.h"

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

/* Prometheus metrics have no summary row. What the groups lack of the summary goes to "(other)". */
static bool write_last_groups(App *app, const Task *summary) {
    engine_add_rest(app->engine, summary);
    const Report report = app_report(app);
    return app_write_report(app, &report);
}

void job_add_command_line(char *const *arguments, Buffer *out) {
    buffer_add(out, arguments[0]);
    for (char *const *argument = arguments + 1; *argument; argument++)
        buffer_format(out, " %s", *argument);
}

Task *job_sum_command(App *app, Command *command, char *const *arguments) {
    Buffer line = {0};
    job_add_command_line(arguments, &line);
    Task *summary = task_new(NULL);
    summary->summary = true;
    summary->key.pid = command_pid(command);
    summary->command = shared_text_new(line.data);
    buffer_free(&line);
    snprintf(summary->comm, sizeof summary->comm, "%s", text_base_name(arguments[0]));
    summary->usage.seconds = command_seconds(command);
    summary->counted_since = engine_snapshot(app->engine)->now - summary->usage.seconds;
    command_account(command, engine_snapshot(app->engine), summary);
    live_feed_sum_command(app->feed, summary);
    return summary;
}

static bool write_summary(App *app) {
    Task *summary = job_sum_command(app, app->command, app->options.command);
    app->stopping = false;
    const bool written =
        app->options.format->exports ? write_last_groups(app, summary) : write_row(app, summary);
    task_release(summary);
    return written;
}

void job_add_last_lines(Buffer *tail, Buffer *out) {
    size_t lines = 10;
    const size_t length = tail->length - (tail->length > 0 && tail->data[tail->length - 1] == '\n');
    size_t first = length;
    while (first > 0 && (tail->data[first - 1] != '\n' || --lines > 0))
        first--;
    buffer_truncate(tail, length);
    for (char *rest = first < length ? tail->data + first : NULL; rest;) {
        for (char *line = strsep(&rest, "\n"); line;) {
            text_clean(out, strsep(&line, "\t"));
            buffer_add(out, line ? "\t" : "\n");
        }
        buffer_add(out, rest ? "" : "\n");
    }
}

/* Prints the end of the command's output, which the screen sent to a file. Returns whether that
 * file is kept. */
static bool show_output(App *app) {
    Buffer tail = {0};
    const bool kept = command_take_output(app->command, &tail);
    buffer_truncate(&app->text, 0);
    job_add_last_lines(&tail, &app->text);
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
    const int command_result = command_status(app->command);
    if (status != STATUS_OK)
        return STATUS_FAILED_WITH_COMMAND;
    const bool logged = command_output_path(app->command) && show_output(app);
    const bool summed_up = app->options.job == JOB_HOTSPOTS || write_summary(app);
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
