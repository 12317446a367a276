#include "app/jobs/jobs.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/profiler.h"

#include <inttypes.h>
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

static Status sample(App *app, Profiler *profiler) {
    const Options *options = &app->options;
    if (!profiler_await_start(profiler, &app->error))
        return STATUS_FAILED;
    const Status status = app_start(app);
    if (status != STATUS_OK)
        return status;
    const int32_t delay = options->delay ? options->delay : option_table[OPTION_DELAY].initial;
    sample_until(app, app->command ? INFINITY : clock_steady() + delay / 1000.0);
    profiler_settle(profiler);
    const Profile *profile = profiler_profile(profiler);
    if (options->format->call_graph != CALL_GRAPH_NONE)
        print_notices(profile);
    options->format->write_profile(profile, (size_t)options->top, &app->text);
    return STATUS_OK;
}

Status job_hotspots(App *app) {
    const Options *options = &app->options;
    Engine *engine = app->engine;
    Event event = engine_events(engine)->items[EVENT_CYCLES];
    if (options->events.count &&
        !engine_parse_event(engine, options->events.items[0], &event, &app->error))
        return STATUS_WRONG_CALL;
    const int32_t command = app->command ? command_pid(app->command) : 0;
    const ProfileRequest request = request_of(app, &command);
    Profiler profiler;
    if (!profiler_start(&profiler, engine, &request, &event, &app->error))
        return STATUS_FAILED;
    const Status status = sample(app, &profiler);
    profiler_close(&profiler);
    app->stopping = false;
    return status != STATUS_OK || app_write(app, &app->text) ? status : STATUS_FAILED;
}
