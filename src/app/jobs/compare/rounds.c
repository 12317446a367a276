#include "app/jobs/compare/rounds.h"

#include "app/jobs/compare/progress.h"
#include "app/jobs/compare/runner.h"
#include "base/clock.h"
#include "engine/profiler.h"

#include <math.h>
#include <stdlib.h>

/* These apply without --runs. */
enum { PAIRS_MIN = 10, PAIRS_FOR_EACH_SET = 5 };
static const double warm_up_seconds = 0.5, target_seconds = 10;

/* `kept` is false during the warm-up. */
typedef Status RoundRunner(CompareJob *job, bool kept);

/* Returns how many sides there are. A random order keeps the advantage of going first or second
 * from favouring either. */
static size_t choose_order(CompareJob *job, Side order[SIDE_COUNT]) {
    const bool paired = job->app->options.baseline != NULL;
    order[0] = paired && erand48(job->random) < 0.5 ? SIDE_BASELINE : SIDE_COMMAND;
    order[1] = order[0] == SIDE_BASELINE ? SIDE_COMMAND : SIDE_BASELINE;
    return paired ? 2 : 1;
}

Status rounds_check_main_figure(CompareJob *job) {
    const Figure *main = &job->comparison.figures[job->comparison.main];
    if (!main->why_missing && !(main->change.notes & NOTES_MISSING))
        return STATUS_OK;
    error_set(&job->app->error, "cannot measure %s: %s", main->change.name,
              main->why_missing ? main->why_missing : notes_first(main->change.notes)->meaning);
    return STATUS_FAILED;
}

/* A round during which pmutop was stopped, as by Ctrl-Z, is not added. */
static Status run_counted_round(CompareJob *job, bool kept) {
    App *app = job->app;
    Comparison *comparison = &job->comparison;
    const EventSet events = job->rotation.sets[comparison->rounds % job->rotation.count];
    Task *summaries[SIDE_COUNT] = {0};
    Side order[SIDE_COUNT];
    const size_t sides = choose_order(job, order);
    Status status = STATUS_OK;
    app->runner->continued = false;
    for (size_t i = 0; i < sides && status == STATUS_OK; i++)
        status = runner_count(app, order[i], events, job->refresh_ms, &summaries[order[i]]);
    const bool valid = status == STATUS_OK && !app->runner->continued;
    const Context context = {engine_snapshot(app->engine), engine_events(app->engine), COUNTS_TOTAL,
                             NULL};
    if (valid && kept && job->refresh_ms)
        comparison_add_memory_round(comparison, (const Task *const *)summaries, &context);
    else if (valid && kept)
        comparison_add_round(comparison, (const Task *const *)summaries, &context, events);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!summaries[side])
            continue;
        if (valid && comparison->first_seconds[side] == 0)
            comparison->first_seconds[side] = summaries[side]->usage.seconds;
        task_release(summaries[side]);
    }
    return status == STATUS_OK ? rounds_check_main_figure(job) : status;
}

static void add_notice(StringList *warnings, const char *notice) {
    if (notice)
        string_list_add_once(warnings, notice);
}

static void add_profile(CompareJob *job, Side side, const Profile *profile) {
    StringList *warnings = &job->comparison.warnings;
    function_changes_add(&job->comparison.functions, side, profile);
    if (job->app->options.format->is_document)
        profile_diff_add(&job->diff, side, profile, 1);
    /* The report names the event, which says enough unless the user asked for another. */
    add_notice(warnings, job->app->options.events.count ? profile->fallback : NULL);
    add_notice(warnings, profile->lost
                             ? "samples were lost, so some functions have too little weight"
                             : NULL);
    /* Only the first round's notices are kept. Later ones differ only in their numbers. */
    add_notice(warnings, job->comparison.functions.rounds == 0 ? profile->notices : NULL);
}

static Status run_sampled_round(CompareJob *job, bool kept) {
    Engine *engine = job->app->engine;
    Side order[SIDE_COUNT];
    const size_t sides = choose_order(job, order);
    Status status = STATUS_OK;
    for (size_t i = 0; i < sides && status == STATUS_OK; i++) {
        status = runner_sample(job->app, order[i], job->request);
        if (status == STATUS_OK && kept)
            add_profile(job, order[i], profiler_profile(engine));
        profiler_stop(engine);
    }
    if (status == STATUS_OK && kept)
        function_changes_end_round(&job->comparison.functions);
    return status;
}

/* Also fixes the number of rounds, before any result is seen. Stopping as soon as a difference
 * looked significant would give false ones. */
static Status warm_up(CompareJob *job, RoundRunner *run_round, size_t least, size_t *planned) {
    const Options *options = &job->app->options;
    *planned = (size_t)options->runs;
    if (!options->baseline)
        return STATUS_OK;
    ProgressLine progress = progress_start("Warming up", 0);
    progress_show(&progress, 0);
    Status status = run_round(job, false);
    if (options->runs)
        return status;
    /* The first round may be slow, so it sets the pace only if it is the only one. */
    const double after_first = clock_steady();
    size_t later = 0;
    for (; status == STATUS_OK && clock_steady() < progress.started + warm_up_seconds; later++)
        status = run_round(job, false);
    const double each =
        later ? (clock_steady() - after_first) / (double)later : after_first - progress.started;
    *planned = (size_t)fmin(fmax(target_seconds / each, (double)least), RUNS_MAX);
    return status;
}

/* `done` is the count that `run_round` advances. */
static Status run_rounds(CompareJob *job, RoundRunner *run_round, const char *phase,
                         const size_t *done, size_t planned) {
    Status status = STATUS_OK;
    for (ProgressLine progress = progress_start(phase, planned);
         status == STATUS_OK && *done < planned;) {
        progress_show(&progress, *done);
        status = run_round(job, true);
    }
    return status;
}

/* The estimate takes samples and refreshes, so it has rounds of its own. */
static Status estimate_memory_wait(CompareJob *job) {
    enum { REFRESHES_IN_A_RUN = 25, REFRESH_MS_MIN = 10, REFRESH_MS_MAX = 250, ROUNDS_MIN = 5 };
    static const double budget_seconds = 3;
    Comparison *comparison = &job->comparison;
    Engine *engine = job->app->engine;
    const Figure *elapsed = &comparison->figures[FIGURE_ELAPSED];
    const double seconds = elapsed->values[SIDE_COMMAND][0];
    const double round_seconds = seconds + elapsed->values[SIDE_BASELINE][0];
    job->refresh_ms =
        (int)fmin(fmax(1000 * seconds / REFRESHES_IN_A_RUN, REFRESH_MS_MIN), REFRESH_MS_MAX);
    plan_add_column(engine_plan(engine), column_find_builtin("PERCENT_MEMORY_WAIT"));
    engine_apply(engine);
    /* The estimator first calibrates, which would take a noticeable part of a short run. */
    const Status status =
        round_seconds < budget_seconds ? run_counted_round(job, false) : STATUS_OK;
    if (status != STATUS_OK || engine_events(engine)->memory_wait.notes & NOTES_MISSING)
        return status;
    const double planned =
        fmin(fmax(budget_seconds / round_seconds, ROUNDS_MIN), (double)comparison->rounds);
    return run_rounds(job, run_counted_round, "Estimating memory wait",
                      &comparison->parts[SPLIT_MEMORY_WAIT].values.differences.count,
                      (size_t)planned);
}

Status rounds_run(CompareJob *job) {
    Comparison *comparison = &job->comparison;
    const bool samples = job->app->options.samples;
    const size_t for_sets = PAIRS_FOR_EACH_SET * job->rotation.count;
    size_t sampled_rounds = 0;
    Status status = warm_up(job, run_counted_round, for_sets > PAIRS_MIN ? for_sets : PAIRS_MIN,
                            &comparison->planned_rounds);
    /* Sampling is tried now, so that a refusal does not come after all the timed rounds. */
    if (status == STATUS_OK && samples)
        status = warm_up(job, run_sampled_round, PAIRS_MIN, &sampled_rounds);
    if (status == STATUS_OK)
        status = run_rounds(job, run_counted_round, "Timing", &comparison->rounds,
                            comparison->planned_rounds);
    if (status == STATUS_OK)
        status = run_rounds(job, run_sampled_round, "Sampling", &comparison->functions.rounds,
                            sampled_rounds);
    if (status == STATUS_OK &&
        !(engine_events(job->app->engine)->memory_wait.notes & NOTES_MISSING) &&
        comparison_needs_memory_wait(comparison))
        status = estimate_memory_wait(job);
    progress_clear();
    return status;
}
