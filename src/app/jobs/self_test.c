/* --self-test. A child process runs loops with known counts, and is watched as -p would watch it.
 * One column is counted at a time, so counters are shared only in the checks that test sharing. */
#include "app/jobs/jobs.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "platform/calibration.h"
#include "platform/loop_child.h"
#include "table/verdict/evidence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 3 };

/* Seconds to wait for the child to fall asleep, and between two looks at it. */
static const double sleep_timeout = 1, sleep_poll_seconds = 0.001;
/* Failed checks are retried only within this many seconds of the start. */
static const double retry_timeout = 10;

typedef struct {
    App *app;
    LoopChild *child;
    LoopSite sites[CORE_TYPES_MAX];
    size_t site_count;
    CheckResult *results;
    size_t count;
    bool shows_progress;
    Event memory_wait;              /* As its calibration left it. */
    double cpu_seconds[LOOP_COUNT]; /* Of each loop's last run. */
} SelfTestRun;

static const Row *child_row(const Engine *engine) {
    const Table *table = engine_table(engine);
    return table->count > 0 ? &table->rows[0] : NULL;
}

/* Refreshes until the child has had its counters, and has slept, for a whole interval. */
static bool wait_until_asleep(App *app) {
    const double deadline = clock_steady() + sleep_timeout;
    for (;;) {
        while (app_wait(app, clock_steady() + sleep_poll_seconds, &(struct pollfd){.fd = -1}))
            continue;
        if (!engine_refresh(app->engine, 0, &app->error))
            return false;
        const Row *row = child_row(app->engine);
        if (!row || (!row->task->ran && row->task->state[0] == 'S') || clock_steady() > deadline)
            return true;
    }
}

/* Makes `column` the only one that is counted. NULL closes all counters. */
static bool count_only(App *app, const Column *column) {
    Plan *plan = engine_plan(app->engine);
    plan->columns.count = 0;
    plan_add_column(plan, column);
    engine_apply(app->engine);
    return engine_refresh(app->engine, 0, &app->error) && (!column || wait_until_asleep(app));
}

/* Gives 1 if the verdict is the expected one. Only the pipeline's rules are applied, since on a
 * busy machine the full verdict would be that the loop waits for a CPU. */
static Value compare_verdict(CheckResult *result, const Row *row, const Context *context) {
    Evidence evidence;
    row_verdict(row, context, ~(EventSet)0, &evidence);
    const Verdict verdict = rules_judge_pipeline(evidence);
    result->verdict = verdict.rule ? bound_names[verdict.rule->bound] : NULL;
    return (Value){result->verdict && strcmp(result->verdict, check_verdict(result->check)) == 0,
                   verdict.notes};
}

static bool is_estimate(const Column *column) {
    return column->source == SOURCE_MEMORY_WAIT;
}

static bool measure(SelfTestRun *run, CheckResult *result, const Column *column, Value *value) {
    const Check *check = result->check;
    const LoopSite *site = result->site;
    App *app = run->app;
    const CheckSetup *setup = &check_setup_table[check->setup];
    if (!loop_child_prepare(run->child, check->loop, site, &app->error) || !count_only(app, column))
        return false;
    if (setup->crowded)
        loop_child_crowd(run->child, &engine_events(app->engine)->items[EVENT_INSTRUCTIONS], site);
    /* Only a process that has been seen to be busy is sampled, so the estimate takes two runs. */
    for (int runs = is_estimate(column) ? 2 : 1; runs > 0; runs--)
        if (!loop_child_run(run->child, setup->runner, &app->error) ||
            !engine_refresh(app->engine, 0, &app->error))
            return false;
    const Row *row = child_row(app->engine);
    if (!row)
        return error_set(&app->error, "the process that runs the loops is not in /proc");
    const Context context = engine_context(app->engine);
    *value = check_verdict(check) ? compare_verdict(result, row, &context)
                                  : row_cell(row, column, &context).value;
    run->cpu_seconds[check->loop] = task_activity(row->task, ACTIVITY_CPU)->delta;
    if (is_estimate(column))
        *value = value_divide(*value,
                              row_cell(row, column_find_builtin("PERCENT_USER"), &context).value);
    return count_only(app, NULL);
}

static Notes why_missing(Engine *engine, const Column *column) {
    const Event *cause = NULL;
    if (column && column->kind == COLUMN_VERDICT)
        return evidence_lacks(engine_events(engine));
    return column ? column_notes(column, engine_events(engine), &cause) & NOTES_MISSING : 0;
}

/* The share of the time of LOOP_WAITS that the same reads do without when their data is small. */
static double share_by_timing(const SelfTestRun *run, const CacheSizes *caches) {
    const double near =
        run->cpu_seconds[LOOP_NO_WAITS] / loop_facts(LOOP_NO_WAITS, caches).amounts[AMOUNT_READS];
    const double far =
        run->cpu_seconds[LOOP_WAITS] / loop_facts(LOOP_WAITS, caches).amounts[AMOUNT_READS];
    return far > near ? 1 - near / far : 0;
}

/* Fills in a result whose check, way of counting and site are set. */
static bool run_check(SelfTestRun *run, CheckResult *result) {
    App *app = run->app;
    const Check *check = result->check;
    const Column *column = catalog_find(engine_catalog(app->engine), check->column, &app->error);
    if (!column)
        return false;
    LoopFacts loop = loop_facts(check->loop, &result->site->caches);
    const Column *given = check->given ? column_find_builtin(check->given) : NULL;
    Value value = {0, why_missing(app->engine, column) | why_missing(app->engine, given) |
                          (loop.written ? 0 : NOTE_UNSUPPORTED)};
    value.notes |= is_estimate(column) ? run->memory_wait.notes & NOTES_MISSING : 0;
    value.notes &= -value.notes; /* Keeps the lowest bit, which is the first reason. */
    if (!value.notes && !measure(run, result, column, &value))
        return false;
    if (check->loop == LOOP_WAITS)
        loop.amounts[AMOUNT_ONE] = share_by_timing(run, &result->site->caches);
    check_judge(result, &loop, value);
    app_take_signals(app);
    return !app->stopping || error_set(&app->error, "the self-test was interrupted");
}

static void show_progress(const SelfTestRun *run, size_t index, int attempt) {
    if (run->shows_progress)
        fprintf(stderr, "\r%s %zu of %zu: %-24s", attempt ? "Retrying" : "Checking", index + 1,
                run->count, run->results[index].check->column);
}

/* A retry waits for the end of the round, by when a disturbance may have passed. */
static bool run_all_checks(SelfTestRun *run) {
    const double deadline = clock_steady() + retry_timeout;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        for (size_t i = 0; i < run->count; i++) {
            CheckResult *result = &run->results[i];
            if (attempt > 0 && (!check_deserves_retry(result) || clock_steady() > deadline))
                continue;
            show_progress(run, i, attempt);
            if (!run_check(run, result))
                return false;
        }
    }
    return true;
}

static void list_checks(SelfTestRun *run) {
    run->results = alloc_array(run->site_count * check_count, sizeof(CheckResult));
    const bool system_wide = engine_counting_support(run->app->engine)->system_wide;
    for (size_t site = 0; site < run->site_count; site++)
        for (size_t i = 0; i < check_count; i++)
            run->results[run->count++] = (CheckResult){
                .check = &check_table[i],
                .counting = system_wide ? "system-wide" : "per-process",
                .site = &run->sites[site],
            };
}

static void select_child(App *app, int32_t pid) {
    Selection *selection = &app->options.selection;
    free(selection->pids);
    *selection = (Selection){.pids = alloc_array(1, sizeof pid), .pid_count = 1};
    *selection->pids = pid;
    Plan *plan = engine_plan(app->engine);
    plan->query.selection = *selection;
    plan->query.sort = column_find_builtin("PID");
    plan->mode = COUNTS_DELTA;
    plan->idle_rate = 1;
    plan->system_wide = cli_wants_system_wide(&app->options);
    engine_apply(app->engine);
}

static bool write_results(const SelfTestRun *run) {
    App *app = run->app;
    DoctorFacts facts;
    doctor_gather(live_feed_pmu(app->feed), &facts);
    const SelfTest test = {
        .facts = &facts,
        .events = engine_events(app->engine),
        .obstacle = engine_counting_support(app->engine)->obstacle,
        .sites = run->sites,
        .site_count = run->site_count,
        .results = run->results,
        .count = run->count,
    };
    app->options.format->write_self_test(&test, &app->text);
    const size_t failed = self_test_tally(&test, CHECK_FAILED);
    return app_write(app, &app->text) &&
           (!failed || error_set(&app->error, "%zu of the self-test's checks failed", failed));
}

Status job_self_test(App *app) {
    SelfTestRun run = {.app = app, .shows_progress = isatty(STDERR_FILENO)};
    run.site_count = loop_sites(live_feed_pmu(app->feed), run.sites);
    if (run.site_count == 0) {
        error_set(&app->error, "cannot find a CPU for the loops to run on");
        return STATUS_FAILED;
    }
    run.child = loop_child_start(&app->error);
    if (!run.child)
        return STATUS_FAILED;
    select_child(app, loop_child_pid(run.child));
    list_checks(&run);
    run.memory_wait = engine_events(app->engine)->memory_wait;
    calibration_check(&run.memory_wait);
    const bool finished = app_check_counting(app) && run_all_checks(&run);
    loop_child_end(run.child);
    if (run.shows_progress)
        fprintf(stderr, "\r%48s\r", "");
    const bool passed = finished && write_results(&run);
    free(run.results);
    return passed ? STATUS_OK : STATUS_FAILED;
}
