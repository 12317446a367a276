/* Allocates objects of one size in blocks of their own. When a whole generation of them is freed,
 * as happens to the records of tasks, so are its blocks. malloc() would be left with holes between
 * longer-lived objects, and could give none of them back. It is for one thread only. */
#pragma once

#include <stddef.h>

typedef struct PoolBlock PoolBlock;

typedef struct {
    size_t size;          /* Of an object, whose alignment must be at most that of a pointer. */
    PoolBlock *with_room; /* A list of the blocks that have a free slot. NULL at first. */
} Pool;

/* The object is not initialised. */
void *pool_take(Pool *pool) __attribute__((returns_nonnull));
void pool_give_back(Pool *pool, void *object);
