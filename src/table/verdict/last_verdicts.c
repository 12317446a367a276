#include "table/verdict/last_verdicts.h"

Bound last_verdict_of(const LastVerdicts *verdicts, uint64_t key) {
    const Bound *bound = verdicts ? map_get(&verdicts->current, key) : NULL;
    return bound ? *bound : BOUND_UNKNOWN;
}

void last_verdicts_put(LastVerdicts *verdicts, uint64_t key, Bound bound) {
    if (bound == BOUND_UNKNOWN)
        return;
    verdicts->bounds[bound] = bound;
    map_put(&verdicts->next, key, &verdicts->bounds[bound]);
}

void last_verdicts_commit(LastVerdicts *verdicts) {
    const Map earlier = verdicts->current;
    verdicts->current = verdicts->next;
    verdicts->next = earlier;
    map_clear(&verdicts->next);
}

void last_verdicts_free(LastVerdicts *verdicts) {
    map_free(&verdicts->current);
    map_free(&verdicts->next);
}
