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
    STATUS_FAILED_WITH_COMMAND = 125,
    STATUS_NOT_STARTED, /* The command could not be executed, and its own status says why. */
} Status;

typedef struct {
    Options options;
    bool interactive;
    Settings settings; /* With the options laid over them. */
    char *settings_path;
    size_t screen;
    StringList extras; /* The columns that -e and --formula add. */
    StringList warnings;
    Feed *feed;
    Engine *engine;
    Store *store; /* Of --record or --replay. */
    SpellingList spellings;
    /* Where reports go without --output: a standard stream, or what held_stderr_begin() gave. */
    int report_stream;
    Output output;
    bool started;                     /* The run has passed all its checks. See files.h. */
    char *new_output, *new_recording; /* Their paths, if they did not exist before this run. */
    Buffer text;
    uint64_t reports; /* Written so far. */
    int signals;
    bool stopping; /* A signal has asked for an end. */

    Command *command;
    bool command_released;
    ColumnList command_columns; /* Those that it has been counted for from its start. */

    Error error;
} App;

/* Sleeps until `deadline` on the steady clock, or until a signal, an answer from the feed or an
 * event on `other` arrives. It attaches counters first, a slice a call. Returns whether more are
 * waiting. */
bool app_wait(App *app, double deadline, struct pollfd *other);

/* Reads a slice ahead for the next refresh. Returns whether more is left. */
bool app_prepare(App *app);

/* Passes a signal that asks for an end on to the command or, with none, sets `stopping`. */
void app_take_signal(App *app, Signal received);
/* The same for all that have arrived. */
void app_take_signals(App *app);

/* Gives up early only if `stopping` is set meanwhile. */
bool app_write(App *app, const Buffer *text);

/* If system-wide counting was chosen and cannot work, this fails for -a, and otherwise adds a
 * warning, unless it was only the default of --record. */
bool app_check_counting(App *app);

/* Lets the command go, if there is one, and empties the output file once it runs. */
Status app_start(App *app);

/* Makes the first refresh, checks -p against it, and calls app_start(). */
Status app_begin(App *app);

/* A report of the engine's table. */
Report app_report(const App *app);
/* With --record and no --batch, it is only counted. */
bool app_write_report(App *app, const Report *report);
void app_print_warnings(App *app);
