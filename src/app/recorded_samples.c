#include "app/recorded_samples.h"

#include "engine/profiler.h"

/* Samples a second on each CPU. It is prime, so that it keeps step with no timer. */
enum { RECORDED_RATE = 19 };

bool recorded_samples_start(App *app) {
    const Options *options = &app->options;
    const bool asked = options->samples || options->sample_rate > 0;
    const bool by_default = options->record && options->sample_rate == UNSET &&
                            !options->proc_root && !engine_counting_support(app->engine)->off;
    engine_plan(app->engine)->rate_was_chosen = options->sample_rate != UNSET || by_default;
    if (!asked && !by_default)
        return true;
    SamplingRequest request = {
        .selection = app_sampled_processes(app),
        .call_graph =
            options->call_graph == UNSET ? CALL_GRAPH_AUTO : (CallGraph)options->call_graph,
        .off_cpu = options->off_cpu,
        .rate = options->sample_rate > 0 ? (uint32_t)options->sample_rate
                : options->samples       ? 0
                                         : RECORDED_RATE,
        .kept = true,
    };
    /* Without --hotspots, -e names only columns. */
    if (options->samples && options->events.count &&
        !engine_parse_event(app->engine, options->events.items[0], &request.event, &app->error))
        return false;
    if (profiler_start_keeping(app->engine, &request, &app->error) &&
        (!(app->command || options->samples) || profiler_await_start(app->engine, &app->error)))
        return true;
    if (!asked)
        app_warn(app, "the recording will have no stacks: %s", app->error.message);
    return !asked;
}
