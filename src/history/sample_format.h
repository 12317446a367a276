/* The samples at the end of a frame. docs/file-format.md describes them. */
#pragma once

/* Each item starts with one of these. The first three define the next number of their kind. */
typedef enum {
    SAMPLES_END,
    SAMPLES_LOCATION,
    SAMPLES_STACK,
    SAMPLES_THREAD,
    SAMPLES_SAMPLE,
    SAMPLES_JIT_NAME,
    SAMPLES_STATE,
    SAMPLES_ITEM_COUNT,
} SampleItem;

enum { LOCATION_INLINED = 1, LOCATION_CATCH_ALL = 2 };
enum { STATE_OFF_CPU = 1, STATE_MISSES_SHORT_THREADS = 2 };

enum {
    FRAME_SAMPLES_MAX = 1 << 21,
    STRETCH_DEFINITIONS_MAX = 1 << 22, /* Of locations, stacks and threads together. */
};
