#include "app/jobs/jobs.h"

#include "app/recording.h"
#include "base/clock.h"
#include "table/limits.h"

#include <errno.h>
#include <string.h>

/* Seconds that a report waits for command lines, which can be slow to read. */
static const double read_timeout = 0.2;
/* Seconds that attaching counters may delay the first interval. */
static const double attach_timeout = 5;

bool job_shows_endings(App *app) {
    const Needs needs = plan_needs(engine_plan(app->engine), engine_events(app->engine));
    return needs.wants.sources & SOURCE_EXIT;
}

void job_adapt_plan(App *app) {
    Plan *plan = engine_plan(app->engine);
    const Options *options = &app->options;
    plan->query.threads = options->threads ? THREADS_ONLY : THREADS_HIDDEN;
    /* A process of -p or of the command gets a last row, so that its final counts are not lost. */
    const bool by_name = options->selection.pid_count || app->command;
    plan->query.ended = by_name || job_shows_endings(app) ? ENDED_SHOWN : ENDED_HIDDEN;
    if (options->format->exports) {
        plan->group_by = plan->group_by ? plan->group_by : GROUP_BY_COMM;
        plan->group_limit = GROUPS_EXPORTED_MAX;
        plan->mode = COUNTS_TOTAL;
    }
    if (plan->group_by)
        plan_add_column(engine_plan(app->engine),
                        column_find_builtin(group_by_table[plan->group_by].column));
    if (plan->group_by && plan->group_by != GROUP_BY_CPU && !options->columns)
        plan_add_column(engine_plan(app->engine), column_find_builtin("PROCESSES"));
}

/* A service that counts nothing looks healthy, since neither an export nor a silent recorder has a
 * place for the reason. A recorder is of use without a PMU, so it warns only of a refusal. */
static void warn_if_nothing_is_counted(App *app) {
    const CountingSupport *support = engine_counting_support(app->engine);
    const EventSet wanted = engine_needs(app->engine)->wants.events;
    const bool denied = engine_events(app->engine)->items[EVENT_CYCLES].notes & NOTE_DENIED;
    const bool unattended =
        app->options.format->exports || (app->options.job == JOB_RECORD && denied);
    if (!unattended || support->off || !support->obstacle ||
        !(wanted & ~events_countable(engine_events(app->engine))))
        return;
    app_warn(app, "no hardware event can be counted: %s", support->obstacle);
}

/* Only a text report has a place for the cure. */
static void warn_if_network_is_missing(App *app) {
    const Needs needs = plan_needs(engine_plan(app->engine), engine_events(app->engine));
    const char *obstacle = limit_obstacle(column_find_builtin("NET_IN_RATE"),
                                          engine_snapshot(app->engine), engine_events(app->engine));
    if (!obstacle || !(needs.wants.sources & SOURCE_NETWORK) || app->options.format == format_table)
        return;
    app_warn(app, "cannot count network bytes: %s", obstacle);
}

typedef enum {
    WAIT_FULLY,
    WAIT_FOR_COUNTERS, /* Stop as soon as all counters are attached. */
} Wait;

/* Fails if the output has lost its reader. */
static bool wait_until(App *app, double deadline, Wait wait) {
    while (!app->stopping && !(app->command && command_ended(app->command))) {
        const bool silent = app->options.job == JOB_RECORD;
        struct pollfd output = {silent ? -1 : app->output.descriptor, 0, 0};
        const bool busy = app_wait(app, wait == WAIT_FULLY ? deadline : 0, &output);
        engine_collect(app->engine, 0);
        app_take_signals(app);
        if (output.revents)
            return output_fail(&app->output, output.revents & POLLNVAL ? EBADF : EPIPE,
                               &app->error);
        if (clock_steady() >= deadline || (wait == WAIT_FOR_COUNTERS && !busy))
            break;
    }
    return true;
}

/* Attaches counters before the first interval begins, so that they cover all of it. */
static bool attach_ahead(App *app) {
    Engine *engine = app->engine;
    if (!wait_until(app, clock_steady() + attach_timeout, WAIT_FOR_COUNTERS))
        return false;
    if (!engine_needs(engine)->wants.events || engine_counting_support(engine)->off)
        return true;
    engine_restart_totals(engine);
    return engine_refresh(engine, read_timeout, &app->error);
}

static bool report_once(App *app, double delay, bool last) {
    Engine *engine = app->engine;
    /* Attaching first lets this report say which of the new processes are denied. */
    if (!engine_refresh(engine, read_timeout, &app->error) ||
        !wait_until(app, clock_steady() + delay / 10, WAIT_FOR_COUNTERS))
        return false;
    /* The last export is written later, by job_finish_command(), with the command's totals. */
    if (last && app->options.format->exports)
        return recording_add_last(app) && recording_close(app);
    /* A recorder writes no rows, and has read all that it records. */
    if (app->options.job != JOB_RECORD)
        engine_fill_rows(engine, 0, app_report(app).row_count, FILL_FRESH);
    engine_collect(engine, read_timeout);
    const bool ends = last || app->stopping ||
                      app->reports + 1 == (uint64_t)app->options.iterations ||
                      (app->options.selection.pid_count && !engine_has_watched(engine));
    if (!(ends ? recording_add_last(app) : recording_add(app, FRAME_INTERVAL)))
        return false;
    const Report report = app_report(app);
    /* A command that has ended by the first report has left only a zombie's row. On a terminal
     * that report is left out, and only the totals are shown. A script may rely on the row. */
    if (last && report.first && report.on_terminal && app->options.format == format_table &&
        !app->options.fail_on_match)
        return true;
    return app_write_report(app, &report);
}

static uint64_t report_limit(const App *app) {
    if (app->options.iterations)
        return (uint64_t)app->options.iterations;
    if (app->options.batch || app->options.record)
        return UINT64_MAX;
    /* Without a terminal or --batch there is one report, or only the summary of a command. */
    return app->command ? 0 : 1;
}

Status job_batch(App *app) {
    Engine *engine = app->engine;
    const Options *options = &app->options;
    job_adapt_plan(app);
    if (options->record && !recording_start(app))
        return STATUS_FAILED;
    const Status status = app_begin(app);
    if (status != STATUS_OK)
        return status;
    warn_if_nothing_is_counted(app);
    warn_if_network_is_missing(app);
    app_print_warnings(app);
    /* Read the command lines now, since a process may end during the first interval. */
    if (!options->top || engine_plan(engine)->query.ended == ENDED_SHOWN)
        engine_fill_rows(engine, 0, SIZE_MAX, FILL_CHANGED);
    if ((!app->command && !attach_ahead(app)) || !recording_add(app, FRAME_OPENING))
        return STATUS_FAILED;
    const uint64_t limit = report_limit(app);
    const double delay = app->settings.options[OPTION_DELAY] / 1000.0;
    for (double deadline = engine_snapshot(engine)->now; app->reports < limit;) {
        /* After a late refresh the schedule restarts from there, so no burst of reports follows. */
        const double last_refresh = engine_snapshot(engine)->now;
        deadline = (last_refresh - deadline < delay / 2 ? deadline : last_refresh) + delay;
        if (!wait_until(app, deadline, WAIT_FULLY))
            return STATUS_FAILED;
        const bool last = app->command && command_ended(app->command);
        /* A signal ends the run at once, except that --hotspots with --record keeps the samples of
         * the unfinished interval. */
        if (app->stopping && !last && !(options->samples && options->job == JOB_RECORD))
            break;
        if (!report_once(app, delay, last))
            return STATUS_FAILED;
        if (last || app->stopping || (options->selection.pid_count && !engine_has_watched(engine)))
            break;
    }
    return STATUS_OK;
}
