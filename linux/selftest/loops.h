/* The self-test's loops: each one's code, length and working set. */
#pragma once

#include "model/loop.h"
#include "selftest/loop_code.h"

#include <stdbool.h>

typedef enum {
    SET_ONE_PAGE,
    SET_IN_L1,
    SET_PAST_L1,
    SET_IN_L2,
    SET_PAST_L2,
    SET_FAR_PAST_L2,
    SET_PAST_TLB,
} WorkingSet;

typedef struct {
    const char *name;
    LoopCode *code; /* NULL if it is not written for this architecture. */
    uint64_t rounds;
    WorkingSet working_set;
    const double *round; /* What one round does, by Amount. Cache misses are computed separately. */
} LoopDefinition;

extern const LoopDefinition loop_table[LOOP_COUNT];

/* Maps and touches the loop's memory, and unmaps what `area` had. `area` must be zeroed at first.
 * Sets errno if it fails. */
bool loop_map(const LoopDefinition *loop, const CacheSizes *caches, LoopMemory *area);
