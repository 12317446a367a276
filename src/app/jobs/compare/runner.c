#include "app/jobs/compare/runner.h"

#include "app/jobs/command.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "engine/profiler.h"

#include <signal.h>
#include <stdlib.h>

static const char *split_problem(int result) {
    switch (result) {
    case WRDE_BADCHAR:
    case WRDE_CMDSUB:
        return "it is run with no shell, so quote | & ; < > ( ) { } and `, or use sh -c '...'";
    case WRDE_BADVAL:
        return "it uses a variable that is not set";
    default:
        return "it has an unclosed quote, or cannot be split into words";
    }
}

Status runner_open(App *app) {
    CommandRunner *runner = app->runner = alloc_array(1, sizeof *runner);
    runner->arguments[SIDE_COMMAND] = app->options.command;
    if (app->options.baseline) {
        const int result =
            wordexp(app->options.baseline, &runner->baseline, WRDE_NOCMD | WRDE_UNDEF);
        runner->arguments[SIDE_BASELINE] = result == 0 ? runner->baseline.we_wordv : NULL;
        if (result != 0 || runner->baseline.we_wordc == 0) {
            error_set(&app->error, "--baseline: %s",
                      result ? split_problem(result) : "it is empty");
            return STATUS_WRONG_CALL;
        }
    }
    runner->launcher = launcher_start(&app->error);
    return runner->launcher ? STATUS_OK : STATUS_FAILED;
}

void runner_close(App *app) {
    CommandRunner *runner = app->runner;
    if (!runner)
        return;
    launcher_close(runner->launcher);
    if (runner->arguments[SIDE_BASELINE])
        wordfree(&runner->baseline);
    buffer_free(&runner->tail);
    buffer_free(&runner->last_output);
    free(runner);
}

/* `command` may be NULL. The terminal's signals have reached it already. */
static void take_signals(App *app, const Command *command) {
    for (Signal received; signals_next(app->signals, &received);) {
        app->runner->continued |= received.number == SIGCONT;
        if (!signal_asks_to_end(received.number))
            continue;
        app->stopping = true;
        if (command && !received.from_terminal)
            command_signal(command, received.number);
    }
}

/* What is done while a command runs. */
typedef struct {
    void (*run)(Engine *engine); /* NULL for nothing. */
    int milliseconds;
} PeriodicWork;

/* A refresh that fails only leaves a gap, which the estimates then report. */
static void refresh(Engine *engine) {
    Error ignored;
    engine_refresh(engine, 0, &ignored);
}

/* After a little output, the pipe is left alone for a millisecond. Otherwise each of the command's
 * writes would wake us, and so cost it time. */
static void await_end(App *app, Command *command, PeriodicWork work) {
    CommandRunner *runner = app->runner;
    double due = clock_steady() + work.milliseconds / 1000.0;
    int output = launcher_output(runner->launcher);
    for (bool resting = false;;) {
        struct pollfd ready[] = {{app->signals, POLLIN, 0}, {resting ? -1 : output, POLLIN, 0}};
        poll(ready, LENGTH(ready), resting ? 1 : work.run ? work.milliseconds : -1);
        const bool ended = command_ended(command);
        take_signals(app, command);
        const bool plenty = launcher_drain(runner->launcher, &runner->tail);
        /* The signals that were just taken may include that of the command's end. */
        if (ended || command_ended(command))
            return;
        resting = ready[1].revents && !plenty;
        output = ready[1].revents & POLLHUP && !plenty ? -1 : output;
        if (work.run && clock_steady() >= due) {
            work.run(app->engine);
            due = clock_steady() + work.milliseconds / 1000.0;
        }
    }
}

static Status run_to_end(App *app, Side side, Command *command, PeriodicWork work) {
    CommandRunner *runner = app->runner;
    buffer_truncate(&runner->tail, 0);
    if (work.run)
        work.run(app->engine);
    command_release(command);
    await_end(app, command, work);
    if (work.run)
        work.run(app->engine);
    const bool executed = command_await_exec(command, &app->error);
    const int status = command_status(command);
    take_signals(app, NULL);
    if (app->stopping)
        return STATUS_INTERRUPTED;
    if (!executed)
        return status == STATUS_NOT_FOUND ? STATUS_NOT_FOUND : STATUS_NOT_STARTED;
    if (status == 0)
        return STATUS_OK;
    launcher_drain(runner->launcher, &runner->tail);
    job_add_last_lines(&runner->tail, &runner->last_output);
    error_set(&app->error, "the %s (%s) failed with status %d",
              side == SIDE_BASELINE ? "baseline" : "command", runner->arguments[side][0], status);
    return STATUS_FAILED;
}

/* Ctrl-C also ends the launcher, which is then no failure. */
static Status failure_to_launch(App *app) {
    take_signals(app, NULL);
    return app->stopping ? STATUS_INTERRUPTED : STATUS_FAILED;
}

Status runner_count(App *app, Side side, EventSet events, int refresh_ms, Task **summary) {
    CommandRunner *runner = app->runner;
    Command *command = command_launch(runner->launcher, runner->arguments[side], &app->error);
    if (!command)
        return failure_to_launch(app);
    live_feed_count_run(app->feed, command_pid(command), events);
    const Status status =
        run_to_end(app, side, command, (PeriodicWork){refresh_ms ? refresh : NULL, refresh_ms});
    if (status == STATUS_OK)
        *summary = job_sum_command(app, command, runner->arguments[side]);
    command_free(command);
    return status;
}

Status runner_sample(App *app, Side side, SamplingRequest request) {
    CommandRunner *runner = app->runner;
    Command *command = command_launch(runner->launcher, runner->arguments[side], &app->error);
    if (!command)
        return failure_to_launch(app);
    request.selection = (Selection){.command = command_pid(command)};
    const bool started = profiler_start(app->engine, &request, NULL, &app->error) &&
                         profiler_await_start(app->engine, &app->error);
    const Status status =
        started ? run_to_end(app, side, command, (PeriodicWork){profiler_poll, PROFILER_POLL_MS})
                : failure_to_launch(app);
    if (status == STATUS_OK)
        profiler_finish(app->engine);
    command_free(command);
    return status;
}
