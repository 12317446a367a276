#include "engine/profiler.h"

#include "engine/state.h"

#include <poll.h>
#include <stdlib.h>

static const double command_line_patience = 0.1;

/* This works while the table is paused too, since it leaves the shown snapshot alone. */
static const SampleSets *tell_feed(Engine *engine, const SamplingRequest *request) {
    engine->needs.sampling = *request;
    engine->live->kind->want(engine->live, &engine->needs);
    return engine->live->kind->new_samples(engine->live);
}

static void dismiss_worker(Profiler *profiler) {
    if (!profiler->worker)
        return;
    profile_worker_close(profiler->dismissed);
    profile_worker_dismiss(profiler->worker);
    profiler->dismissed = profiler->worker;
    profiler->worker = NULL;
}

/* The feed answers a new request at once, with a set that has no samples. */
static const SampleSet *first_set(const SampleSets *sets, uint32_t run) {
    size_t index = 0;
    while (sets->items[index]->state.run != run)
        index++;
    return sets->items[index];
}

bool profiler_start(Engine *engine, const SamplingRequest *request, const char *filter,
                    Error *error) {
    Profiler *profiler = &engine->profiler;
    if (!engine->live)
        return error_set(error, "cannot sample a recording");
    const SamplingRequest old = engine->needs.sampling;
    SamplingRequest new = *request;
    new.run = ++profiler->last_run;
    new.selection.pids = alloc_copy(new.selection.pids, new.selection.pid_count, sizeof(int32_t));
    const SampleSet *first = first_set(tell_feed(engine, &new), new.run);
    if (first->state.failure)
        error_set(error, "%s", first->state.failure);
    ProfileWorker *worker = first->state.failure ? NULL : profile_worker_start(first, error);
    if (!worker) {
        tell_feed(engine, &old);
        free(new.selection.pids);
        return false;
    }
    free(old.selection.pids);
    dismiss_worker(profiler);
    profiler->worker = worker;
    profiler->next_set = 1;
    alloc_assign(&profiler->filter, filter ? filter : "");
    return true;
}

void profiler_stop(Engine *engine) {
    int32_t *pids = engine->needs.sampling.selection.pids;
    tell_feed(engine, &(SamplingRequest){0});
    free(pids);
    dismiss_worker(&engine->profiler);
}

void profiler_poll(Engine *engine) {
    if (!*engine->profiler.filter)
        engine_add_samples(engine, engine->live->kind->new_samples(engine->live));
}

void profiler_ask(Engine *engine) {
    profile_worker_ask(engine->profiler.worker);
}

const Profile *profiler_profile(Engine *engine) {
    return profile_worker_profile(engine->profiler.worker);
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
    SamplingRequest request = engine->needs.sampling;
    request.finished = true;
    const SampleSets *sets = tell_feed(engine, &request);
    Error ignored;
    if (*engine->profiler.filter && engine_refresh(engine, command_line_patience, &ignored))
        sets = &engine->present.snapshot->samples;
    engine_add_samples(engine, sets);
    profile_worker_finish(engine->profiler.worker);
}
