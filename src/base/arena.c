#include "base/arena.h"

#include "base/alloc.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_MAX = 1 << 20, ALIGNMENT = sizeof(uint64_t) };

struct ArenaBlock {
    struct ArenaBlock *older;
    uint64_t data[];
};

void *arena_copy(Arena *arena, const void *item, size_t size) {
    const size_t room = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->block || room > arena->size - arena->used) {
        const size_t block_size =
            room + (arena->size < BLOCK_MAX / 2 ? 2 * arena->size : BLOCK_MAX);
        struct ArenaBlock *block = alloc_resize(NULL, sizeof *block + block_size, 1);
        block->older = arena->block;
        *arena = (Arena){block, 0, block_size};
    }
    void *copy = memcpy(arena->block->data + arena->used / ALIGNMENT, item, size);
    arena->used += room;
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->block) {
        struct ArenaBlock *older = arena->block->older;
        free(arena->block);
        arena->block = older;
    }
    *arena = (Arena){0};
}
