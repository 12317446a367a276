#include "app/jobs/jobs.h"

#include "app/recording.h"
#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Seconds: the wait for a command line, and the longest that attaching may hold back the first
 * interval. */
static const double patience = 0.2, head_start = 5;

void job_adapt_plan(App *app) {
    Plan *plan = engine_plan(app->engine);
    const Options *options = &app->options;
    plan->query.threads = options->threads ? THREADS_ONLY : THREADS_HIDDEN;
    /* A process that was asked for by name gets a last row, so that its final counts are not lost.
     */
    plan->query.ended = options->selection.pid_count || app->command ? ENDED_SHOWN : ENDED_HIDDEN;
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
    const Ability *ability = engine_ability(app->engine);
    const EventSet wanted = engine_needs(app->engine)->wants.events;
    const bool denied = engine_events(app->engine)->items[EVENT_CYCLES].notes & NOTE_DENIED;
    const bool unattended =
        app->options.format->exports || (app->options.job == JOB_RECORD && denied);
    if (!unattended || ability->off || !ability->obstacle ||
        !(wanted & ~events_countable(engine_events(app->engine))))
        return;
    char *warning = alloc_format("no hardware event can be counted: %s", ability->obstacle);
    string_list_add(&app->warnings, warning);
    free(warning);
}

typedef enum { WAIT_FULLY, WAIT_FOR_COUNTERS } Wait;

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

/* The second refresh shows which processes run, and they get their counters before the first
 * interval. */
static bool attach_ahead(App *app) {
    Engine *engine = app->engine;
    if (!wait_until(app, clock_steady() + head_start, WAIT_FOR_COUNTERS))
        return false;
    if (!engine_needs(engine)->wants.events || engine_ability(engine)->off)
        return true;
    engine_restart_totals(engine);
    return engine_refresh(engine, patience, &app->error);
}

static bool report_once(App *app, double delay, bool last) {
    Engine *engine = app->engine;
    /* Attaching first lets this report say which of the new processes are denied. */
    if (!engine_refresh(engine, patience, &app->error) ||
        !wait_until(app, clock_steady() + delay / 10, WAIT_FOR_COUNTERS))
        return false;
    /* These are written once the command's totals are in them. */
    if (last && app->options.format->exports)
        return recording_add(app, FRAME_INTERVAL) && recording_close(app);
    const Report report = app_report(app);
    /* Chosen rows are few, so they are read in full like those on the screen. */
    const bool few = app->options.top || app->options.selection.pid_count;
    if (!app->options.format->exports)
        engine_fill_rows(engine, 0, report.row_count, few ? FILL_FRESH : FILL_CHANGED);
    engine_collect(engine, patience);
    return recording_add(app, FRAME_INTERVAL) && app_write_report(app, &report);
}

static uint64_t report_limit(const App *app) {
    if (app->options.iterations)
        return (uint64_t)app->options.iterations;
    return app->options.batch || app->options.record ? UINT64_MAX : !app->command;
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
    app_print_warnings(app);
    /* A process that ends in the first interval can no longer be asked for its name. */
    if (!options->top || engine_plan(engine)->query.ended == ENDED_SHOWN)
        engine_fill_rows(engine, 0, SIZE_MAX, FILL_CHANGED);
    if ((!app->command && !attach_ahead(app)) || !recording_add(app, FRAME_OPENING))
        return STATUS_FAILED;
    const uint64_t limit = report_limit(app);
    const double delay = app->settings.options[OPTION_DELAY] / 1000.0;
    for (double deadline = engine_snapshot(engine)->now; app->reports < limit;) {
        /* After being stopped or starved it keeps the pace, and does not catch up. */
        const double last_refresh = engine_snapshot(engine)->now;
        deadline = (last_refresh - deadline < delay / 2 ? deadline : last_refresh) + delay;
        if (!wait_until(app, deadline, WAIT_FULLY))
            return STATUS_FAILED;
        const bool last = app->command && command_ended(app->command);
        if (app->stopping && !last)
            break;
        if (!report_once(app, delay, last))
            return STATUS_FAILED;
        if (last || (options->selection.pid_count && !engine_has_watched(engine)))
            break;
    }
    return STATUS_OK;
}
