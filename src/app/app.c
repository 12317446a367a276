#include "app/app.h"

#include "app/files.h"
#include "app/recorded_samples.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "engine/past.h"

#include <math.h>
#include <signal.h>

/* Background work is done in slices of this length, so that a key never waits noticeably. */
static const double slice_seconds = 0.004;
/* Seconds that the first refresh waits for command lines, which can be slow to read. */
static const double first_refresh_timeout = 0.1;
static const double longest_sleep = 3600;

bool app_wait(App *app, double deadline, struct pollfd *other) {
    const bool busy = engine_work(app->engine, clock_steady() + slice_seconds);
    struct pollfd ready[] = {
        *other, {app->signals, POLLIN, 0}, {engine_descriptor(app->engine), POLLIN, 0}};
    const double left = busy ? 0 : fmin(fmax(deadline - clock_steady(), 0), longest_sleep);
    const struct timespec timeout = {(time_t)left, (long)((left - floor(left)) * 1e9)};
    ppoll(ready, LENGTH(ready), &timeout, NULL);
    other->revents = ready[0].revents;
    return busy;
}

bool app_prepare(App *app) {
    return engine_prepare(app->engine, clock_steady() + slice_seconds);
}

void app_take_signal(App *app, Signal received) {
    if (app->command_released && received.number == SIGCONT)
        command_continued(app->command);
    /* Asking on every signal records when the command ended, even while a slow reader of the output
     * holds up the rest of the run. */
    const bool running = app->command_released && !command_ended(app->command);
    if (!signal_asks_to_end(received.number))
        return;
    if (!running)
        app->stopping = true;
    else if (!received.from_terminal)
        command_signal(app->command, received.number);
}

void app_take_signals(App *app) {
    for (Signal received; signals_next(app->signals, &received);)
        app_take_signal(app, received);
}

bool app_write(App *app, const Buffer *text) {
    if (!files_commit(app))
        return false;
    size_t done = 0;
    do {
        if (!output_write(&app->output, text, &done, app->signals, &app->error))
            return false;
        if (done < text->length)
            app_take_signals(app);
    } while (done < text->length && !app->stopping);
    return true;
}

static bool has_process(const TaskList *processes, int32_t pid) {
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i]->key.pid == pid)
            return true;
    return false;
}

/* A missing PID of -p is a warning, unless all of them are missing. */
static bool check_pids(App *app) {
    const Selection *selection = &app->options.selection;
    const TaskList *processes = &engine_snapshot(app->engine)->processes;
    size_t found = 0;
    for (size_t i = 0; i < selection->pid_count; i++) {
        if (has_process(processes, selection->pids[i])) {
            found++;
            continue;
        }
        error_set(&app->error, "there is no process %d", selection->pids[i]);
        string_list_add(&app->warnings, app->error.message);
    }
    if (processes->count == 0)
        return error_set(&app->error, "there are no processes in %s",
                         app->options.proc_root ? app->options.proc_root : "/proc");
    return found > 0 || selection->pid_count == 0;
}

static Status begin_replay(App *app) {
    engine_pause(app->engine, true);
    if (engine_seek(app->engine, (SeekGoal){SEEK_FROM, 1, 0}))
        return STATUS_OK;
    error_set(&app->error, "%s holds no interval to show", app->options.replay);
    return STATUS_FAILED;
}

bool app_check_counting(App *app) {
    const CountingSupport *support = engine_counting_support(app->engine);
    if (!engine_needs(app->engine)->system_wide || !support->system_wide_obstacle)
        return true;
    error_set(&app->error, "cannot count system-wide: %s", support->system_wide_obstacle);
    if (app->options.system_wide)
        return false;
    if (app->options.prefer_system_wide || !app->options.record)
        string_list_add(&app->warnings, app->error.message);
    return true;
}

bool app_check_proc_is_live(App *app) {
    return !engine_snapshot(app->engine)->offline ||
           error_set(&app->error, "cannot watch a command: %s", notes_first(NOTE_OFFLINE)->meaning);
}

Status app_start(App *app) {
    app->command_released = app->command != NULL;
    if (app->command)
        command_release(app->command);
    if (app->command && !command_await_exec(app->command, &app->error))
        return STATUS_NOT_STARTED;
    return files_commit(app) ? STATUS_OK : STATUS_FAILED;
}

Status app_begin(App *app) {
    Engine *engine = app->engine;
    engine_apply(engine);
    if (app->options.replay)
        return begin_replay(app);
    if (!app_check_counting(app) || !engine_refresh(engine, first_refresh_timeout, &app->error) ||
        !check_pids(app) || !recorded_samples_start(app))
        return STATUS_FAILED;
    if (!app->command)
        return app_start(app);
    if (!app_check_proc_is_live(app))
        return STATUS_FAILED;
    for (size_t i = 0; i < engine_plan(engine)->columns.count; i++)
        column_list_add(&app->command_columns, engine_plan(engine)->columns.items[i]);
    live_feed_count_command(app->feed, command_pid(app->command));
    return app_start(app);
}
