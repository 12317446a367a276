/* One run of the program: its options, settings and engine, wired together. */
#pragma once

#include "app/cli.h"
#include "app/output.h"
#include "engine/engine.h"
#include "platform/command.h"
#include "platform/live_feed.h"
#include "platform/signals.h"

#include <poll.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    STATUS_CHECK_FAILED = 3, /* What the user asked to fail on has been found. */
    STATUS_FAILED_WITH_COMMAND = 125,
    STATUS_NOT_STARTED = 126, /* The command could not be executed, and its own status says why. */
    STATUS_NOT_FOUND = 127,
    STATUS_INTERRUPTED = 130, /* A signal ended a comparison, whose result is then incomplete. */
} Status;

typedef struct CommandRunner CommandRunner;

typedef struct {
    Options options;
    bool interactive;  /* The run shows the screen, and writes no reports. */
    Settings settings; /* The saved settings, overridden by the options. */
    char *settings_path;
    size_t screen;     /* The index in `settings` of the screen to start with. */
    StringList extras; /* The columns that -e and --formula add. */
    StringList warnings;
    Feed *feed;     /* NULL with --replay. The engine owns this and the next. */
    Replay *replay; /* NULL without it. */
    Engine *engine;
    Store *store;           /* Of --record or --replay. */
    Store *baseline_store;  /* Of --baseline-file. */
    SpellingList spellings; /* How each event of -e was spelled, for the recording. */
    /* Where reports go without --output: a standard stream, or what held_stderr_begin() gave. */
    int report_stream;
    Output output;
    bool started;                     /* The run has passed all its checks. See files.h. */
    char *new_output, *new_recording; /* Their paths, if they did not exist before this run. */
    Buffer text;                      /* The output that is being put together. */
    uint64_t reports;                 /* How many have been written. */
    bool matched;                     /* For --fail-on-match: a report has had a row. */
    int signals;                      /* The descriptor that signals are read from. */
    bool stopping;                    /* The run is to end, usually because of a signal. */

    Command *command;
    bool command_released;      /* The command starts held, and has been let go. */
    ColumnList command_columns; /* The columns at its start, which its summary shows. */
    CommandRunner *runner;      /* It takes the place of those three with --runs or --baseline. */

    Error error;
} App;

/* Sleeps until `deadline` on the steady clock, or until a signal, an answer from the feed or an
 * event on `other` arrives. It first attaches counters for a few milliseconds. If more are left to
 * attach, it does not sleep, and returns true. */
bool app_wait(App *app, double deadline, struct pollfd *other);

/* Reads ahead for the next refresh, for a few milliseconds. Returns whether more is left. */
bool app_prepare(App *app);

/* SIGINT, SIGTERM and SIGHUP are passed on to a running command, and otherwise set `stopping`. */
void app_take_signal(App *app, Signal received);
/* The same for every pending signal. */
void app_take_signals(App *app);

/* Writes all of `text` to the output, unless a signal sets `stopping` meanwhile. */
bool app_write(App *app, const Buffer *text);

/* If system-wide counting was chosen and cannot work, this fails for -a, and otherwise adds a
 * warning, unless it was only the default of --record. */
bool app_check_counting(App *app);

/* After a refresh: fails if /proc is a copy or another namespace's, and so lacks our command. */
bool app_check_proc_is_live(App *app);
/* Lets the command go, if there is one, and empties the output file once it runs. */
Status app_start(App *app);

/* Makes the first refresh, checks -p against it, and calls app_start(). */
Status app_begin(App *app);

/* The processes to sample: the command, or else those of --hotspots, or else those of -p and -u. */
Selection app_sampled_processes(const App *app);

/* A report of the engine's table. */
Report app_report(const App *app);
/* With --record and no --batch, the report counts towards -n but is not written. */
bool app_write_report(App *app, const Report *report);
/* Adds a warning, which the screen shows or app_print_warnings() prints. */
void app_warn(App *app, const char *format, ...) __attribute__((format(printf, 2, 3)));
void app_print_warnings(App *app);
