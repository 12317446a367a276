#include "app/jobs/jobs.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/profiler.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

static ProfileRequest request_of(const App *app, const int32_t *command) {
    const Options *options = &app->options;
    const Selection *selection =
        options->hotspots.pid_count ? &options->hotspots : &options->selection;
    ProfileRequest request = {
        .target = selection->by_user ? PROFILE_USER : PROFILE_MACHINE,
        .pids = *command ? command : selection->pids,
        .pid_count = *command ? 1 : selection->pid_count,
        .user = selection->uid,
        .call_graph = options->call_graph == UNSET ? options->format->call_graph
                                                   : (CallGraph)options->call_graph,
        .off_cpu = options->off_cpu,
        .filter = options->filter,
    };
    if (request.pid_count)
        request.target = *command                         ? PROFILE_COMMAND
                         : options->selection.descendants ? PROFILE_DESCENDANTS
                                                          : PROFILE_PROCESSES;
    return request;
}

static void sample_until(App *app, double deadline) {
    while (!app->stopping && clock_steady() < deadline &&
           !(app->command && command_ended(app->command))) {
        app_wait(app, deadline, &(struct pollfd){.fd = -1});
        app_take_signals(app);
    }
}

static void print_notices(const Profile *profile) {
    Error lost;
    error_set(&lost, "%" PRIu64 " samples were lost", profile->lost);
    const char *const notices[] = {profile->fallback, profile->caveat,
                                   profile->lost ? lost.message : NULL,
                                   profile->samples ? NULL : "there are no samples"};
    for (size_t i = 0; i < LENGTH(notices); i++)
        if (notices[i])
            error_print(notices[i]);
}

static Status sample(App *app, Profiler *profiler, double seconds) {
    const Options *options = &app->options;
    if (!profiler_await_start(profiler, &app->error))
        return STATUS_FAILED;
    const Status status = app_start(app);
    if (status != STATUS_OK)
        return status;
    sample_until(app, app->command ? INFINITY : clock_steady() + seconds);
    profiler_settle(profiler);
    const Profile *profile = profiler_profile(profiler);
    if (options->format->call_graph != CALL_GRAPH_NONE)
        print_notices(profile);
    buffer_truncate(&app->text, 0);
    options->format->write_profile(profile, (size_t)options->top, &app->text);
    return STATUS_OK;
}

/* Like reports, a series of profiles ends without failing when its processes are gone. */
static Status fail_or_finish(App *app, const ProfileRequest *request, Status failure) {
    if (app->reports == 0 || request->pid_count == 0)
        return failure;
    error_print(app->error.message);
    app->stopping = true;
    return STATUS_OK;
}

static Status write_one_profile(App *app, const Event *event, double seconds) {
    const int32_t command = app->command ? command_pid(app->command) : 0;
    const ProfileRequest request = request_of(app, &command);
    Profiler profiler;
    if (!profiler_start(&profiler, app->engine, &request, event, &app->error))
        return fail_or_finish(app, &request, STATUS_FAILED);
    const Status status = sample(app, &profiler, seconds);
    profiler_close(&profiler);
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
    /* The writers of profiles choose their characters by the locale. */
    if (options->no_unicode)
        setlocale(LC_CTYPE, "C");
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
