/* --self-test. The loops' process is watched as -p would watch it, for one column at a time, so
 * that no check has to share a counter unless it means to. */
#include "app/jobs/jobs.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "platform/loop_child.h"
#include "table/verdict/evidence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 3 };

/* Seconds: the wait for the child to fall asleep, between two looks at it, and from the start
 * until failed checks are no longer tried again. */
static const double settle_patience = 1, settle_step = 0.001, retry_patience = 10;

typedef struct {
    App *app;
    LoopChild *child;
    LoopSite sites[CORE_TYPES_MAX];
    size_t site_count;
    CheckResult *results;
    size_t count;
    bool shows_progress;
} Examiner;

static const Row *child_row(const Engine *engine) {
    const Table *table = engine_table(engine);
    return table->count > 0 ? &table->rows[0] : NULL;
}

/* Until a whole interval has passed in which it had its counters and slept. */
static bool settle(App *app) {
    const double deadline = clock_steady() + settle_patience;
    for (;;) {
        while (app_wait(app, clock_steady() + settle_step, &(struct pollfd){.fd = -1}))
            continue;
        if (!engine_refresh(app->engine, 0, &app->error))
            return false;
        const Row *row = child_row(app->engine);
        if (!row || (!row->task->ran && row->task->state[0] == 'S') || clock_steady() > deadline)
            return true;
    }
}

/* With NULL it closes the counters. */
static bool watch(App *app, const Column *column) {
    Plan *plan = engine_plan(app->engine);
    plan->columns.count = 0;
    plan_add_column(plan, column);
    engine_apply(app->engine);
    return engine_refresh(app->engine, 0, &app->error) && (!column || settle(app));
}

/* A busy machine makes the loop wait for a CPU, and that is not what is being checked. */
static Value compare_verdict(CheckResult *result, const Row *row, const Context *context) {
    Evidence evidence;
    row_ruling(row, context, ~(EventSet)0, &evidence);
    const Ruling ruling = rules_judge_pipeline(evidence);
    result->verdict = ruling.rule ? bound_names[ruling.rule->bound] : NULL;
    return (Value){result->verdict && strcmp(result->verdict, check_verdict(result->check)) == 0,
                   ruling.notes};
}

static bool measure(Examiner *examiner, CheckResult *result, const Column *column, Value *value) {
    const Check *check = result->check;
    const LoopSite *site = result->site;
    App *app = examiner->app;
    const CheckSetup *setup = &check_setup_table[check->setup];
    if (!loop_child_prepare(examiner->child, check->loop, site, &app->error) || !watch(app, column))
        return false;
    if (setup->crowded)
        loop_child_crowd(examiner->child, &engine_events(app->engine)->items[EVENT_INSTRUCTIONS],
                         site);
    if (!loop_child_run(examiner->child, setup->runner, &app->error) ||
        !engine_refresh(app->engine, 0, &app->error))
        return false;
    const Row *row = child_row(app->engine);
    if (!row)
        return error_set(&app->error, "the process that runs the loops is not in /proc");
    const Context context = engine_context(app->engine);
    *value = check_verdict(check) ? compare_verdict(result, row, &context)
                                  : row_cell(row, column, &context).value;
    return watch(app, NULL);
}

static Notes why_missing(Engine *engine, const Column *column) {
    const Event *cause = NULL;
    if (column && column->kind == COLUMN_VERDICT)
        return evidence_lacks(engine_events(engine));
    return column ? column_notes(column, engine_events(engine), &cause) & NOTES_MISSING : 0;
}

/* Fills in a result whose check, way of counting and site are set. */
static bool examine(Examiner *examiner, CheckResult *result) {
    App *app = examiner->app;
    const Check *check = result->check;
    const Column *column = catalog_find(engine_catalog(app->engine), check->column, &app->error);
    if (!column)
        return false;
    const LoopFacts loop = loop_facts(check->loop, &result->site->caches);
    const Column *given = check->given ? column_find_builtin(check->given) : NULL;
    Value value = {0, why_missing(app->engine, column) | why_missing(app->engine, given) |
                          (loop.written ? 0 : NOTE_UNSUPPORTED)};
    value.notes &= -value.notes;
    if (!value.notes && !measure(examiner, result, column, &value))
        return false;
    check_judge(result, &loop, value);
    app_take_signals(app);
    return !app->stopping || error_set(&app->error, "the self-test was interrupted");
}

static void show_progress(const Examiner *examiner, size_t index, int attempt) {
    if (examiner->shows_progress)
        fprintf(stderr, "\r%s %zu of %zu: %-24s", attempt ? "Retrying" : "Checking", index + 1,
                examiner->count, examiner->results[index].check->column);
}

/* A retry waits for the end of the round, by when a disturbance may have passed. */
static bool examine_all(Examiner *examiner) {
    const double deadline = clock_steady() + retry_patience;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        for (size_t i = 0; i < examiner->count; i++) {
            CheckResult *result = &examiner->results[i];
            if (attempt > 0 && (!check_deserves_retry(result) || clock_steady() > deadline))
                continue;
            show_progress(examiner, i, attempt);
            if (!examine(examiner, result))
                return false;
        }
    }
    return true;
}

static void list_checks(Examiner *examiner) {
    examiner->results = alloc_array(examiner->site_count * check_count, sizeof(CheckResult));
    const bool system_wide = engine_ability(examiner->app->engine)->system_wide;
    for (size_t site = 0; site < examiner->site_count; site++)
        for (size_t i = 0; i < check_count; i++)
            examiner->results[examiner->count++] = (CheckResult){
                .check = &check_table[i],
                .counting = system_wide ? "system-wide" : "per-process",
                .site = &examiner->sites[site],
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

static bool conclude(const Examiner *examiner) {
    App *app = examiner->app;
    DoctorFacts facts;
    doctor_gather(live_feed_pmu(app->feed), &facts);
    const SelfTest test = {
        .facts = &facts,
        .events = engine_events(app->engine),
        .obstacle = engine_ability(app->engine)->obstacle,
        .sites = examiner->sites,
        .site_count = examiner->site_count,
        .results = examiner->results,
        .count = examiner->count,
    };
    app->options.format->write_self_test(&test, &app->text);
    const size_t failed = self_test_tally(&test, CHECK_FAILED);
    return app_write(app, &app->text) &&
           (!failed || error_set(&app->error, "%zu of the self-test's checks failed", failed));
}

Status job_self_test(App *app) {
    Examiner examiner = {.app = app, .shows_progress = isatty(STDERR_FILENO)};
    examiner.site_count = loop_sites(live_feed_pmu(app->feed), examiner.sites);
    if (examiner.site_count == 0) {
        error_set(&app->error, "cannot find a CPU for the loops to run on");
        return STATUS_FAILED;
    }
    examiner.child = loop_child_start(&app->error);
    if (!examiner.child)
        return STATUS_FAILED;
    select_child(app, loop_child_pid(examiner.child));
    list_checks(&examiner);
    const bool finished = app_check_counting(app) && examine_all(&examiner);
    loop_child_end(examiner.child);
    if (examiner.shows_progress)
        fprintf(stderr, "\r%48s\r", "");
    const bool passed = finished && conclude(&examiner);
    free(examiner.results);
    return passed ? STATUS_OK : STATUS_FAILED;
}
