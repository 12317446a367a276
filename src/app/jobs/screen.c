/* The poll loop of the screen. */
#include "app/jobs/jobs.h"

#include "app/profile_file.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "config/settings_file.h"
#include "engine/past.h"
#include "platform/privileges.h"
#include "ui/frame.h"
#include "ui/term/terminal.h"

#include <math.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEYS_PER_FRAME_MAX = 64 };

/* After a change in what is counted, two refreshes come early: the first gives every new counter
 * one start, and the second has its values. The first waits a while for attaching to finish.
 * These are the seconds before each, indexed by how many are left after it. */
static const double early_gaps[] = {0.3, 0.1};
static const double replay_step_seconds = 1;
/* Seconds that a refresh waits: the first early one for attaching, and each for command lines. */
static const double attach_timeout = 1, read_timeout = 0.02;

typedef struct {
    App *app;
    Ui ui;
    Terminal *terminal;
    Settings saved;     /* As last loaded or saved, overridden by the options. */
    Settings unsavable; /* What could not be saved, so that it is not tried on every refresh. */
    size_t early_left;  /* Early refreshes still to come. */
    int64_t refreshes;  /* The regular ones so far, for -n. */
    double changed_at;  /* When the set of counters last changed. */
    double played_at;   /* When a replay last stepped on. */
    bool attaching;     /* Counters are still being attached. */
    bool dirty;         /* The screen must be drawn again. */
    /* The first snapshot of a command is from before its exec, so its row has pmutop's own name.
     * Nothing is drawn until a refresh replaces that snapshot, or a key asks for an answer. */
    bool before_exec;
} Loop;

static bool save_settings(Loop *loop, Error *error) {
    App *app = loop->app;
    if (settings_equal(&loop->saved, &app->settings))
        return true;
    privileges_suspend();
    const bool saved = app->settings_path ? settings_file_save(app->settings_path, &loop->saved,
                                                               &app->settings, error)
                                          : error_set(error, "HOME is not set");
    privileges_resume();
    Settings *copy = saved ? &loop->saved : &loop->unsavable;
    settings_free(copy);
    settings_copy(copy, &app->settings);
    return saved || error_set(error, "settings not saved: %s", error->message);
}

static void render(Loop *loop) {
    int width;
    int height;
    if (loop->ui.repaint)
        terminal_reset(loop->terminal);
    loop->ui.repaint = false;
    terminal_size(loop->terminal, &width, &height);
    ui_render(&loop->ui, width, height);
}

static void show(Loop *loop) {
    const int32_t *options = loop->app->settings.options;
    if (loop->before_exec)
        return;
    render(loop);
    terminal_configure(loop->terminal, (ColorScheme)options[OPTION_COLORS], options[OPTION_MOUSE]);
    terminal_show(loop->terminal, &loop->ui.canvas);
    loop->dirty = false;
}

static double regular_time(const Loop *loop) {
    return engine_present(loop->app->engine)->now +
           loop->app->settings.options[OPTION_DELAY] / 1000.0;
}

static double refresh_time(const Loop *loop) {
    const double last = engine_present(loop->app->engine)->now;
    const double regular = regular_time(loop);
    if (engine_plan(loop->app->engine)->paused)
        return INFINITY;
    if (loop->app->options.replay)
        return loop->played_at + replay_step_seconds;
    if (loop->ui.refresh_now)
        return last;
    if (loop->early_left == 0)
        return regular;
    const bool waits = loop->early_left == LENGTH(early_gaps) && loop->attaching;
    const double early =
        waits ? loop->changed_at + attach_timeout : last + early_gaps[loop->early_left - 1];
    return early < regular ? early : regular;
}

static void keep_history(const App *app) {
    const int32_t *options = app->settings.options;
    engine_keep_history(app->engine, 60.0 * options[OPTION_HISTORY_MINUTES],
                        (size_t)options[OPTION_HISTORY_MEMORY] << 20);
}

static void advance(Loop *loop) {
    Engine *engine = loop->app->engine;
    Error error;
    if (loop->app->options.replay) {
        loop->played_at = clock_steady();
        engine_seek(engine, (SeekGoal){.kind = SEEK_ON});
        return;
    }
    keep_history(loop->app);
    engine_refresh(engine, read_timeout, &error);
}

static void refresh_table(Loop *loop) {
    Error error;
    if (loop->app->options.replay || clock_steady() >= regular_time(loop))
        loop->refreshes++;
    const int32_t limit = loop->app->options.iterations;
    if (limit > 0 && loop->refreshes >= limit)
        loop->ui.quit = true;
    advance(loop);
    loop->before_exec = false;
    if (loop->early_left > 0 && !loop->ui.refresh_now)
        loop->early_left--;
    loop->ui.refresh_now = false;
    ui_refreshed(&loop->ui);
    if (!settings_equal(&loop->unsavable, &loop->app->settings) && !save_settings(loop, &error))
        ui_say(&loop->ui, LOOK_BAD, "%s", error.message);
    loop->dirty = true;
}

static void take_signals(Loop *loop) {
    for (Signal received; signals_next(loop->app->signals, &received);) {
        if (received.number == SIGTSTP) {
            terminal_leave(loop->terminal);
            signals_suspend();
        }
        if (received.number == SIGTSTP || received.number == SIGCONT || received.number == SIGWINCH)
            loop->ui.repaint = loop->dirty = true;
        app_take_signal(loop->app, received);
    }
}

/* A click, a search or PgDn works on the layout that the keys before it have led to, even if that
 * has not been shown yet. A held key, a paste and the text of a prompt need no new layout. */
static bool needs_layout(const Ui *ui, Input previous, Input input) {
    return input.code == INPUT_CLICK ||
           (input.code != previous.code && previous.arrival == ARRIVAL_TYPED && !ui->prompt.label);
}

/* Returns whether more keys may be waiting inside curses, where poll() cannot see them. */
static bool take_keys(Loop *loop) {
    size_t count = 0;
    for (Input input, previous = {0};
         count < KEYS_PER_FRAME_MAX && !loop->ui.quit && terminal_read(loop->terminal, &input);
         count++) {
        if (count > 0 && needs_layout(&loop->ui, previous, input))
            render(loop);
        ui_input(&loop->ui, input);
        previous = input;
        loop->before_exec = false;
        loop->dirty = true;
    }
    return count == KEYS_PER_FRAME_MAX;
}

static bool goes_on(Loop *loop) {
    App *app = loop->app;
    Ui *ui = &loop->ui;
    if (!ui->command_ended && app->command && command_ended(app->command))
        ui->command_ended = loop->dirty = true;
    return !ui->quit && !app->stopping && (!ui->command_ended || ui_outlasts_command(ui));
}

static void run(Loop *loop) {
    App *app = loop->app;
    Ui *ui = &loop->ui;
    bool more_keys = false;
    while (goes_on(loop)) {
        if (loop->dirty)
            show(loop);
        if (ui->remeasure) {
            loop->early_left = LENGTH(early_gaps);
            loop->changed_at = clock_steady();
            ui->remeasure = false;
        }
        const double tick = ui_next_tick(ui);
        loop->attaching = false;
        const double due = refresh_time(loop);
        struct pollfd keys = {terminal_descriptor(loop->terminal), POLLIN, 0};
        loop->attaching = app_wait(app, more_keys ? 0 : tick < due ? tick : due, &keys);
        if (keys.revents & (POLLHUP | POLLERR | POLLNVAL))
            return;
        take_signals(loop);
        more_keys = (keys.revents || more_keys) && take_keys(loop);
        if (engine_collect(app->engine, 0)) {
            ui_answered(ui);
            loop->dirty = true;
        }
        if (ui_tick(ui))
            loop->dirty = true;
        /* When a key has changed what is measured, its effect is drawn before the next refresh. */
        if (!ui->remeasure && clock_steady() >= refresh_time(loop) && !app_prepare(app))
            refresh_table(loop);
    }
}

static Status start_ui(Loop *loop) {
    App *app = loop->app;
    const Options *options = &app->options;
    Ui *ui = &loop->ui;
    *ui = (Ui){
        .engine = app->engine,
        .settings = &app->settings,
        .saved = &loop->saved,
        .extras = &app->extras,
        .screen = app->screen,
        .readonly = options->readonly,
        .uid = geteuid(),
        .saver = &profile_file_saver,
        .warnings = &app->warnings,
        .remeasure = true,
        .highlight_seconds =
            options->highlight_seconds ? options->highlight_seconds : HIGHLIGHT_SECONDS,
        .command_output = app->command ? command_output_path(app->command) : NULL,
    };
    const struct passwd *user =
        options->selection.by_user ? getpwuid(options->selection.uid) : NULL;
    const char *name = options->selection.user_name;
    if (name || user)
        snprintf(ui->user_name, sizeof ui->user_name, "%s", name ? name : user->pw_name);
    else
        snprintf(ui->user_name, sizeof ui->user_name, "%u", options->selection.uid);
    ui_start(ui, cli_allows_unicode(options));
    if (app->warnings.count > 0)
        ui_say(ui, LOOK_WARNING, "%s%s", app->warnings.items[0],
               app->warnings.count > 1 ? " (more on leaving)" : "");
    else if (ui->command_output)
        ui_say(ui, LOOK_PLAIN, "The command's output goes to %s", ui->command_output);
    /* Rendering asks for the command lines of the visible rows, so that those are read first. */
    render(loop);
    engine_collect(app->engine, read_timeout);
    show(loop);
    Plan *plan = engine_plan(app->engine);
    /* The first refresh has not tried system-wide counting yet. */
    const bool unchecked = plan->starting;
    plan->responsive = true;
    plan->starting = false;
    keep_history(app);
    ui_apply(ui);
    if (plan->system_wide)
        loop->dirty = true;
    return !unchecked || app_check_counting(app) ? STATUS_OK : STATUS_FAILED;
}

Status job_screen(App *app) {
    /* Buffered, so that the message of a fatal exit is written after the terminal is restored. */
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    privileges_suspend();
    Terminal *terminal = terminal_open(&app->error);
    privileges_resume();
    if (!terminal)
        return STATUS_FAILED;
    Loop *loop = alloc_array(1, sizeof *loop);
    loop->app = app;
    loop->terminal = terminal;
    loop->before_exec = app->command != NULL;
    settings_copy(&loop->saved, &app->settings);
    settings_copy(&loop->unsavable, &app->settings);
    /* The first frame does not wait for counters, unless a command must be counted from its start.
     */
    engine_plan(app->engine)->starting = !app->command;
    Status status = app_begin(app);
    if (status == STATUS_OK) {
        status = start_ui(loop);
        if (status == STATUS_OK)
            run(loop);
        ui_free(&loop->ui);
    }
    terminal_close(terminal);
    Error error;
    if (!save_settings(loop, &error))
        string_list_add(&app->warnings, error.message);
    if (status == STATUS_OK)
        app_print_warnings(app);
    settings_free(&loop->saved);
    settings_free(&loop->unsavable);
    free(loop);
    return status;
}
