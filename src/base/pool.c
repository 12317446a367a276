#include "base/pool.h"

#include "base/alloc.h"

#include <stdlib.h>

/* AddressSanitizer finds a use after free only if each object is an allocation. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SLOTS = 1 };
#else
enum { BLOCK_SLOTS = 64 };
#endif

/* The word before each object. */
typedef union SlotHeader {
    PoolBlock *block;            /* While the object is in use. */
    union SlotHeader *next_free; /* Otherwise. */
} SlotHeader;

struct PoolBlock {
    PoolBlock *next, *previous; /* In Pool.with_room. */
    SlotHeader *first_free;
    size_t used;
    SlotHeader slots[];
};

static void link_block(Pool *pool, PoolBlock *block) {
    block->previous = NULL;
    block->next = pool->with_room;
    if (block->next)
        block->next->previous = block;
    pool->with_room = block;
}

static void unlink_block(Pool *pool, const PoolBlock *block) {
    *(block->previous ? &block->previous->next : &pool->with_room) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static PoolBlock *new_block(size_t object_size) {
    const size_t stride = 1 + (object_size + sizeof(SlotHeader) - 1) / sizeof(SlotHeader);
    PoolBlock *block =
        alloc_resize(NULL, 1, sizeof *block + BLOCK_SLOTS * stride * sizeof(SlotHeader));
    for (size_t i = 0; i < BLOCK_SLOTS; i++)
        block->slots[i * stride].next_free =
            i + 1 < BLOCK_SLOTS ? &block->slots[(i + 1) * stride] : NULL;
    block->first_free = block->slots;
    block->used = 0;
    return block;
}

void *pool_take(Pool *pool) {
    if (!pool->with_room)
        link_block(pool, new_block(pool->size));
    PoolBlock *block = pool->with_room;
    SlotHeader *slot = block->first_free;
    block->first_free = slot->next_free;
    slot->block = block;
    if (++block->used == BLOCK_SLOTS)
        unlink_block(pool, block);
    return slot + 1;
}

void pool_give_back(Pool *pool, void *object) {
    SlotHeader *slot = (SlotHeader *)object - 1;
    PoolBlock *block = slot->block;
    if (block->used == BLOCK_SLOTS)
        link_block(pool, block);
    slot->next_free = block->first_free;
    block->first_free = slot;
    if (--block->used > 0)
        return;
    unlink_block(pool, block);
    free(block);
}
