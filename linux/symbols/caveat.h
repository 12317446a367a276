/* The things that can limit a profile, and the sentence that tells the user of each. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum {
    CAVEAT_APPROXIMATE = 1 << 0,
    CAVEAT_SOME_CPUS = 1 << 1,
    CAVEAT_THREAD_CHURN = 1 << 2,
    CAVEAT_RING_FULL = 1 << 3,
    CAVEAT_THROTTLED = 1 << 4,
    CAVEAT_NO_MAPS = 1 << 5,
    CAVEAT_TOO_MUCH = 1 << 6,
    CAVEAT_UNREADABLE = 1 << 7,
    CAVEAT_NAMER_FAILED = 1 << 8,
    CAVEAT_NO_PERF_MAP = 1 << 9,
    CAVEAT_PERF_MAP_REFUSED = 1 << 10,
    CAVEAT_PERF_MAP_CUT = 1 << 11,
    CAVEAT_NO_KALLSYMS = 1 << 12,
    CAVEAT_NO_LIBDW = 1 << 13,
    CAVEAT_NO_DEMANGLER = 1 << 14,
    CAVEAT_DETACHED = 1 << 15,
    CAVEAT_NO_RUST_DEMANGLER = 1 << 16,
    CAVEAT_NO_LIBLZMA = 1 << 17,
    CAVEAT_NO_TABLES = 1 << 18,
    CAVEAT_ATTACHING = 1 << 19,
    CAVEAT_NOT_MACHINE_WIDE = 1 << 20,
    CAVEAT_NO_SLEEP_STACKS = 1 << 21,
    CAVEAT_NO_RUN_DELAY = 1 << 22,
    CAVEAT_TOO_MANY_STACKS = 1 << 23,
    CAVEAT_PRECISE_STACKS = 1 << 24,
    CAVEAT_OVERWRITTEN = 1 << 25,
} Caveat;

typedef uint32_t Caveats; /* A set of Caveat. */

/* Appends a sentence for each, with a space between it and any text before. */
void caveats_describe(Caveats caveats, Buffer *out);
