/* Memory for many small objects that never move, and are all freed at once. */
#pragma once

#include <stddef.h>

/* Zero-initialise it. */
typedef struct {
    struct ArenaBlock *block; /* The newest. */
    size_t used, size;        /* Bytes of that block. */
} Arena;

/* Returns a copy of `item`, aligned for pointers and 64-bit numbers. */
void *arena_copy(Arena *arena, const void *item, size_t size) __attribute__((returns_nonnull));
void arena_free(Arena *arena);
