/* What the engine does to its profiler at a refresh and when it closes. */
#include "engine/state.h"

#include <stdlib.h>

void engine_close_profiler(Engine *engine) {
    profile_worker_close(engine->profiler.worker);
    profile_worker_close(engine->profiler.stopping);
    sample_filter_free(&engine->profiler.filter);
    profile_free(engine->profiler.past_profile);
    past_profile_close(engine->profiler.past);
    free(engine->needs.sampling.selection.pids);
}

/* The feed has sampled only what the request selects, so only the filter is left to apply. */
void engine_add_samples(Engine *engine, const SampleSets *sets) {
    Profiler *profiler = &engine->profiler;
    if (profiler->worker && sample_filter_needs_processes(&profiler->filter))
        sample_filter_see(&profiler->filter, engine->present.snapshot);
    for (size_t i = 0; profiler->worker && i < sets->count; i++) {
        const SampleSet *set = sets->items[i];
        if (set->state.run != engine->needs.sampling.run ||
            set->state.sequence < profiler->next_set)
            continue;
        profiler->next_set = set->state.sequence + 1;
        profile_worker_add(profiler->worker, set, sample_filter_choose(&profiler->filter, set));
    }
}
