/* Each row's last verdict, which the rules favour so that it does not flicker. */
#pragma once

#include "table/groups/group.h"
#include "table/verdict/rules.h"

/* Zero-initialise it. */
struct LastVerdicts {
    EventSet counted;  /* The owner sets it. */
    Map latest, spare; /* From a row's key to its place in `bounds`. */
    Bound bounds[BOUND_COUNT];
};

static inline uint64_t last_verdict_key(const Row *row) {
    if (row->group)
        return ~row->group->serial;
    return task_slot(row->task) ^ row->task->key.start_ticks << 24;
}

/* `last_verdicts` may be NULL. */
static inline Bound last_verdict_of(const LastVerdicts *last_verdicts, const Row *row) {
    const Bound *bound = last_verdicts && (row->task || row->group)
                             ? map_get(&last_verdicts->latest, last_verdict_key(row))
                             : NULL;
    return bound ? *bound : BOUND_UNKNOWN;
}

/* Call it once after each refresh. */
void last_verdicts_advance(LastVerdicts *last_verdicts, const GroupTotals *grouping,
                           const Context *context);
void last_verdicts_free(LastVerdicts *last_verdicts);
