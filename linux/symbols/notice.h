/* The things that can limit a profile, in the order in which the user is told of them. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum {
    NOTICE_DETACHED = 1 << 0,
    NOTICE_ATTACHING = 1 << 1,
    NOTICE_NO_SLEEP_STACKS = 1 << 2,
    NOTICE_NO_RUN_DELAY = 1 << 3,
    NOTICE_APPROXIMATE = 1 << 4,
    NOTICE_PRECISE_STACKS = 1 << 5,
    NOTICE_OVERWRITTEN = 1 << 6,
    NOTICE_SOME_CPUS = 1 << 7,
    NOTICE_THREAD_CHURN = 1 << 8,
    NOTICE_RING_FULL = 1 << 9,
    NOTICE_THROTTLED = 1 << 10,
    NOTICE_NO_MAPS = 1 << 11,
    NOTICE_TOO_MUCH = 1 << 12,
    NOTICE_UNREADABLE = 1 << 13,
    NOTICE_SYMBOLIZER_FAILED = 1 << 14,
    NOTICE_NO_PERF_MAP = 1 << 15,
    NOTICE_PERF_MAP_REFUSED = 1 << 16,
    NOTICE_PERF_MAP_CUT = 1 << 17,
    NOTICE_NO_KALLSYMS = 1 << 18,
    NOTICE_NO_LIBDW = 1 << 19,
    NOTICE_NO_TABLES = 1 << 20,
    NOTICE_NO_LIBLZMA = 1 << 21,
    NOTICE_NO_RUST_DEMANGLER = 1 << 22,
    NOTICE_NO_DEMANGLER = 1 << 23,
    NOTICE_NO_DECODER = 1 << 24,
    NOTICE_UNCALIBRATED = 1 << 25,
    NOTICE_OVERSIZED = 1 << 26,
} ProfileNotice;

typedef uint32_t ProfileNotices; /* A set of ProfileNotice. */

/* Appends a space and a sentence for each. */
void notices_describe(ProfileNotices notices, Buffer *out);
