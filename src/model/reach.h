/* Judges from the addresses that one instruction was sampled at whether its data can be in a cache.
 *
 * How hot a load is proves nothing, and neither does the span of its addresses. What tells is how
 * often they collide: n samples over F equally used blocks give about n * n / 2F pairs in the same
 * block. Nothing here does any I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE_BITS = 6, SMALL_PAGE_BITS = 12 };
enum { CACHE_LINE_BYTES = 1 << CACHE_LINE_BITS, ADDRESSES_MIN = 10, ADDRESSES_MAX = 256 };

/* The newest ADDRESSES_MAX addresses. Zero-initialise it. */
typedef struct {
    uint64_t *items;
    size_t capacity;
    size_t added;
} AddressHistory;

void address_history_add(AddressHistory *history, uint64_t address);
void address_history_free(AddressHistory *history);

void addresses_sort(uint64_t *addresses, size_t count);
/* Drops the addresses of each block of 2^`bits` bytes that has at least `popular` of them, and
 * returns how many are left. */
size_t addresses_drop_popular(uint64_t *sorted, size_t count, unsigned bits, double popular);

/* The bytes that the addresses range over. With no collision at all it is a lower bound. */
uint64_t reach_estimate(const uint64_t *addresses, size_t count);

/* The share of the samples, from 0 to 1, that waited for data from beyond a cache of `cache_bytes`.
 * NAN if there are too few to say. `stride` and `size` are those of the MemoryAccess. */
double reach_share_beyond(const AddressHistory *history, uint64_t cache_bytes, int32_t stride,
                          size_t size);
