#include "app/jobs/hotspots.h"

#include "app/jobs/command.h"
#include "app/jobs/jobs.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "engine/profiler.h"
#include "report/profile/writers.h"
#include "table/format.h"
#include "table/profile/annotation.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

/* A filter needs the command lines of processes that may not live long. */
static const double scan_seconds = 1, filtered_scan_seconds = 0.2;
/* An ended process stays in the snapshots until its last samples have been named and filtered. */
static const double linger_seconds = 15;

void hotspots_choose_characters(const Options *options) {
    if (options->no_unicode)
        setlocale(LC_CTYPE, "C");
}

static SamplingRequest request_of(const App *app, const Event *event) {
    const Options *options = &app->options;
    return (SamplingRequest){
        .selection = app_sampled_processes(app),
        .event = *event,
        .call_graph = options->call_graph == UNSET ? options->format->call_graph
                                                   : (CallGraph)options->call_graph,
        .off_cpu = options->off_cpu,
        .accesses = options->data || options->annotate,
        .listings = options->annotate != NULL,
        .rate = options->sample_rate > 0 ? (uint32_t)options->sample_rate : 0,
    };
}

/* The seconds between scans of /proc. A fixed list of processes needs none. */
static double scan_interval(const App *app, const Selection *selection) {
    if (*app->options.filter)
        return filtered_scan_seconds;
    const bool fixed = selection->pid_count && !selection->descendants && !selection->by_user;
    return fixed ? INFINITY : scan_seconds;
}

static void sample_until(App *app, double deadline, double interval) {
    /* The first scan finds what started while the events were being attached. */
    double scan_due = isinf(interval) ? INFINITY : 0;
    while (!app->stopping && clock_steady() < deadline &&
           !(app->command && command_ended(app->command))) {
        Error ignored;
        if (clock_steady() >= scan_due) {
            engine_refresh(app->engine, filtered_scan_seconds, &ignored);
            scan_due = clock_steady() + interval;
        }
        app_wait(app, fmin(deadline, clock_steady() + PROFILER_POLL_MS / 1000.0),
                 &(struct pollfd){.fd = -1});
        app_take_signals(app);
        engine_collect(app->engine, 0);
        profiler_poll(app->engine);
    }
}

void hotspots_print_notices(const Profile *profile) {
    Error lost;
    error_set(&lost, "%" PRIu64 " samples were lost", profile->lost);
    const char *const notices[] = {profile->fallback, profile->notices,
                                   profile->lost ? lost.message : NULL,
                                   profile->samples ? NULL : "there are no samples"};
    for (size_t i = 0; i < LENGTH(notices); i++)
        if (notices[i])
            error_print(notices[i]);
}

static void print_coverage(const Profile *profile) {
    Error text;
    error_set(&text, "the samples cover %.0f%% of the %s", weight_coverage_percent(profile),
              profile->unit == WEIGHT_EVENTS ? "events" : "CPU time");
    if (profile->counted > 0)
        error_print(text.message);
}

/* A flame graph is read later and elsewhere, so its heading also names the program and the time. */
static void add_program_and_time(const App *app, const Profile *profile, Buffer *target) {
    if (app->command) {
        buffer_add(target, " '");
        job_add_command_line(app->options.command, target);
        buffer_add(target, "'");
    } else if (profile->pid && profile->node_count > 1) {
        buffer_format(target, " (%s)", profile->nodes[stack_heaviest_child(profile, 0)].name);
    }
    buffer_format(target, " at %s", format_date_and_time(clock_calendar()).text);
}

static Status sample(App *app, double seconds, double interval) {
    const Options *options = &app->options;
    if (!profiler_await_start(app->engine, &app->error))
        return STATUS_FAILED;
    const Status status = app_start(app);
    if (status != STATUS_OK)
        return status;
    sample_until(app, app->command ? INFINITY : clock_steady() + seconds, interval);
    profiler_finish(app->engine);
    Profile profile = *profiler_profile(app->engine);
    if (options->annotate && !annotation_find_function(&profile, options->annotate)) {
        error_set(&app->error, "no sampled function is named '%s'", options->annotate);
        return STATUS_FAILED;
    }
    Buffer target = {0};
    buffer_add(&target, profile.target);
    if (*options->filter)
        buffer_format(&target, " (filtered by '%s')", options->filter);
    if (options->format->write_profile == profile_svg)
        add_program_and_time(app, &profile, &target);
    profile.target = target.data;
    /* Without -e, falling back from cycles to CPU time needs no warning. JSON keeps the reason, for
     * scripts. */
    if (!options->events.count && options->format->write_profile != profile_json)
        profile.fallback = NULL;
    profile.reports_data = options->data;
    profile.annotated = options->annotate;
    if (options->format->call_graph != CALL_GRAPH_NONE)
        hotspots_print_notices(&profile);
    /* Folded stacks have no headline. A command's go to standard error, unless there is a file. */
    if (options->format->write_profile == profile_folded && (options->output || !app->command))
        print_coverage(&profile);
    buffer_truncate(&app->text, 0);
    options->format->write_profile(&profile, (size_t)options->top, &app->text);
    buffer_free(&target);
    return STATUS_OK;
}

/* Like reports, a series of profiles ends without failing when its processes are gone. */
static Status fail_or_finish(App *app, const SamplingRequest *request, Status failure) {
    if (app->reports == 0 || request->selection.pid_count == 0)
        return failure;
    error_print(app->error.message);
    app->stopping = true;
    return STATUS_OK;
}

static Status write_one_profile(App *app, const Event *event, double seconds) {
    const SamplingRequest request = request_of(app, event);
    const double interval = scan_interval(app, &request.selection);
    if (!isinf(interval) && !engine_refresh(app->engine, filtered_scan_seconds, &app->error))
        return STATUS_FAILED;
    if (!profiler_start(app->engine, &request, app->options.filter, &app->error))
        return fail_or_finish(app, &request, STATUS_FAILED);
    const Status status = sample(app, seconds, interval);
    profiler_stop(app->engine);
    if (status != STATUS_OK)
        return fail_or_finish(app, &request, status);
    /* The signal that ended the sampling must not also cut the profile short. */
    const bool interrupted = app->stopping;
    app->stopping = false;
    const bool written = app_write(app, &app->text);
    app->stopping |= interrupted;
    app->reports++;
    return written ? STATUS_OK : STATUS_FAILED;
}

Status job_hotspots(App *app) {
    const Options *options = &app->options;
    Event event = engine_events(app->engine)->items[EVENT_CYCLES];
    if (options->events.count &&
        !engine_parse_event(app->engine, options->events.items[0], &event, &app->error))
        return STATUS_WRONG_CALL;
    Plan *plan = engine_plan(app->engine);
    plan->query.sort = column_find_builtin("PID");
    plan->query.filter = options->filter;
    plan->linger_seconds = *plan->query.filter ? linger_seconds : 0;
    engine_apply(app->engine);
    hotspots_choose_characters(options);
    profiler_want_detail(app->engine, (ProfileDetail){.threads = options->format->labels_threads,
                                                      .interpreter = options->interpreter});
    const double delay =
        (options->delay ? options->delay : option_table[OPTION_DELAY].initial) / 1000.0;
    const int32_t delays = options->iterations ? options->iterations : 1;
    /* A file of stacks holds one profile, so that one covers all the delays. */
    if (options->format->call_graph != CALL_GRAPH_NONE)
        return write_one_profile(app, &event, delay * delays);
    Status status = STATUS_OK;
    for (int32_t i = 0; i < delays && status == STATUS_OK && !app->stopping; i++)
        status = write_one_profile(app, &event, delay);
    return status;
}
