/* What a run may do that can take a capability. It keeps the capabilities for no more than that. */
#pragma once

#include "app/cli.h"

typedef struct {
    const Options *options;
    bool interactive;      /* It shows the screen. */
    bool has_engine;       /* Its job has a live feed or a replay. */
    bool columns_need_bpf; /* It must be true for as long as the columns are not known. */
} RunFacts;

/* Returns a set of Use, for privileges_settle(). */
unsigned uses_of(const RunFacts *run);
