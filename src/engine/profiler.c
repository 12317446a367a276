#include "engine/profiler.h"

#include "base/clock.h"
#include "engine/past.h"
#include "engine/state.h"

#include <poll.h>
#include <stdlib.h>

static const double command_line_timeout = 0.1;
/* A recording is read for this long at first, and then for this long at each poll. */
static const double first_read_seconds = 0.2, read_seconds = 0.05;

/* This works while the table is paused too, since it leaves the shown snapshot alone. */
static const SampleSets *request_sampling(Engine *engine, const SamplingRequest *request) {
    engine->needs.sampling = *request;
    engine->live->kind->want(engine->live, &engine->needs);
    return engine->live->kind->new_samples(engine->live);
}

static void stop_worker(Profiler *profiler) {
    if (!profiler->worker)
        return;
    profile_worker_close(profiler->stopping);
    profile_worker_stop_async(profiler->worker);
    profiler->stopping = profiler->worker;
    profiler->worker = NULL;
}

/* The feed answers a new request at once, with a set that has no samples. */
static const SampleSet *first_set(const SampleSets *sets, uint32_t run) {
    size_t index = 0;
    while (sets->items[index]->state.run != run)
        index++;
    return sets->items[index];
}

static void close_past(Profiler *profiler) {
    profile_free(profiler->past_profile);
    past_profile_close(profiler->past);
    profiler->past_profile = NULL;
    profiler->past = NULL;
}

/* With `worker` NULL, nothing adds the samples up. */
static bool start_run(Engine *engine, const SamplingRequest *request, ProfileWorker **worker,
                      Error *error) {
    Profiler *profiler = &engine->profiler;
    if (!engine->live)
        return error_set(error, "cannot sample a recording");
    const SamplingRequest old = engine->needs.sampling;
    SamplingRequest new = *request;
    new.run = ++profiler->last_run;
    new.selection.pids = alloc_copy(new.selection.pids, new.selection.pid_count, sizeof(int32_t));
    const SampleSet *first = first_set(request_sampling(engine, &new), new.run);
    if (first->state.failure)
        error_set(error, "%s", first->state.failure);
    else if (worker)
        *worker = profile_worker_start(first, profiler->detail, error);
    const bool started = !first->state.failure && (!worker || *worker);
    if (!started)
        request_sampling(engine, &old);
    free(started ? old.selection.pids : new.selection.pids);
    return started;
}

void profiler_want_detail(Engine *engine, ProfileDetail detail) {
    engine->profiler.detail = detail;
}

bool profiler_start(Engine *engine, const SamplingRequest *request, const char *filter,
                    Error *error) {
    Profiler *profiler = &engine->profiler;
    ProfileWorker *worker = NULL;
    if (!start_run(engine, request, &worker, error))
        return false;
    stop_worker(profiler);
    close_past(profiler);
    profiler->worker = worker;
    profiler->next_set = 1;
    profiler_narrow(engine, &(SampleQuery){.text = filter});
    return true;
}

void profiler_narrow(Engine *engine, const SampleQuery *query) {
    sample_filter_free(&engine->profiler.filter);
    engine->profiler.filter = sample_filter_new(query);
}

bool profiler_start_keeping(Engine *engine, const SamplingRequest *request, Error *error) {
    if (!start_run(engine, request, NULL, error))
        return false;
    engine->profiler.kept = *request;
    return true;
}

const SampleSets *profiler_finish_keeping(Engine *engine) {
    SamplingRequest request = engine->needs.sampling;
    request.finished = true;
    return request_sampling(engine, &request);
}

bool profiler_start_past(Engine *engine, const SampleQuery *query, ProfileFocus focus,
                         Error *error) {
    Profiler *profiler = &engine->profiler;
    PastProfile *past = past_profile_open(engine_frames(engine), focus.window, query);
    past->builder.detail = profiler->detail;
    past->leaf_source = engine_leaf_source(engine, engine_frames(engine));
    bool more = past_profile_read(past, clock_steady() + first_read_seconds);
    while (more && !past_profile_check(past, error))
        more = past_profile_read(past, 0);
    if (!past_profile_check(past, error)) {
        past_profile_close(past);
        return false;
    }
    close_past(profiler);
    profiler->past = past;
    profiler->past_is_read = !more;
    profiler_focus(engine, focus);
    return true;
}

double profiler_progress(const Engine *engine) {
    const Profiler *profiler = &engine->profiler;
    return !profiler->past || profiler->past_is_read
               ? 1
               : fmin(sample_player_progress(&profiler->past->player), 0.99);
}

void profiler_stop(Engine *engine) {
    close_past(&engine->profiler);
    if (!engine->profiler.worker)
        return;
    int32_t *pids = engine->needs.sampling.selection.pids;
    request_sampling(engine, &(SamplingRequest){0});
    free(pids);
    stop_worker(&engine->profiler);
    if (engine->profiler.kept.kept)
        start_run(engine, &engine->profiler.kept, NULL, &(Error){0});
}

/* A sample with a stack enters the live history only once it has its names, which may be after the
 * profile of its moment was opened. Leaf samples enter at once, and are named afterwards. */
static void look_for_late_samples(Engine *engine) {
    Profiler *profiler = &engine->profiler;
    if (engine->live && !profiler->past->leaf_source &&
        sample_player_extend(&profiler->past->player))
        profiler->past_is_read = false;
}

void profiler_poll(Engine *engine) {
    Profiler *profiler = &engine->profiler;
    if (profiler->past && profiler->past_is_read)
        look_for_late_samples(engine);
    if (profiler->past && !profiler->past_is_read) {
        profiler->past_is_read = !past_profile_read(profiler->past, clock_steady() + read_seconds);
        profiler->past_is_built = false;
    } else if (!profiler->past && !sample_filter_needs_processes(&profiler->filter)) {
        engine_add_samples(engine, engine->live->kind->new_samples(engine->live));
    }
}

void profiler_focus(Engine *engine, ProfileFocus focus) {
    Profiler *profiler = &engine->profiler;
    profiler->past_focus = focus;
    profiler->past_is_built = false;
    if (!profiler->past)
        profile_worker_focus(profiler->worker, focus);
}

void profiler_ask(Engine *engine) {
    if (!engine->profiler.past)
        profile_worker_ask(engine->profiler.worker);
}

const Profile *profiler_profile(Engine *engine) {
    Profiler *profiler = &engine->profiler;
    if (!profiler->past)
        return profile_worker_profile(profiler->worker);
    if (!profiler->past_is_built) {
        profile_free(profiler->past_profile);
        profiler->past_profile = past_profile_build(profiler->past, profiler->past_focus);
        profiler->past_is_built = true;
    }
    return profiler->past_profile;
}

bool profiler_await_start(Engine *engine, Error *error) {
    for (;; poll(NULL, 0, 1)) {
        const SampleSets *sets = engine->live->kind->new_samples(engine->live);
        engine_add_samples(engine, sets);
        const SamplingState *state = &sets->items[sets->count - 1]->state;
        if (state->attached)
            return !state->failure || error_set(error, "%s", state->failure);
    }
}

void profiler_finish(Engine *engine) {
    const SampleSets *sets = profiler_finish_keeping(engine);
    Error ignored;
    if (sample_filter_needs_processes(&engine->profiler.filter) &&
        engine_refresh(engine, command_line_timeout, &ignored))
        sets = &engine->present.snapshot->samples;
    engine_add_samples(engine, sets);
    profile_worker_finish(engine->profiler.worker);
}
