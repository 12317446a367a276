#include "engine/profiler.h"

#include "engine/state.h"
#include "platform/sampler.h"
#include "table/filter.h"

bool profiler_start(Profiler *profiler, Engine *engine, const ProfileRequest *request,
                    const Event *event, Error *error) {
    const Feed *feed = engine->live;
    *profiler = (Profiler){0};
    if (feed->ability.off && request->pid_count == 1)
        return error_set(error, "cannot sample process %d: %s", *request->pids,
                         notes_first(feed->ability.off)->meaning);
    if (feed->ability.off)
        return error_set(error, "cannot sample: %s", notes_first(feed->ability.off)->meaning);
    ProfileRequest filtered = *request;
    filtered.matches = request->filter && *request->filter ? filter_matches_task : NULL;
    profiler->sampler = sampler_open(&filtered, event, feed->ability.scope,
                                     feed->kind->spare_descriptors(feed), error);
    return profiler->sampler != NULL;
}

bool profiler_await_start(Profiler *profiler, Error *error) {
    return sampler_await_start(profiler->sampler, error);
}

const Profile *profiler_profile(Profiler *profiler) {
    return sampler_profile(profiler->sampler);
}

size_t profiler_descriptors(const Profiler *profiler) {
    return sampler_descriptors(profiler->sampler);
}

void profiler_poll(Profiler *profiler) {
    sampler_refresh(profiler->sampler);
}

void profiler_settle(Profiler *profiler) {
    sampler_finish(profiler->sampler);
}

void profiler_close(Profiler *profiler) {
    sampler_close(profiler->sampler);
    *profiler = (Profiler){0};
}

void profiler_dismiss(Profiler *profiler, Engine *engine) {
    if (!profiler->sampler)
        return;
    sampler_dismiss(profiler->sampler);
    profiler_close(&engine->dismissed);
    engine->dismissed = *profiler;
    *profiler = (Profiler){0};
}
