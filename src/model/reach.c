#include "model/reach.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

/* Larger blocks collide sooner, and so answer with fewer samples. Smaller ones see through data
 * that is spread thinly. Each overstates the reach, so the least of their answers is taken. */
enum { LINE_BITS = 6, PAGE_BITS = 12, CHUNK_BITS = 18 };

enum {
    SURE_COLLISIONS = 3,     /* Fewer can be chance. */
    PRECISE_COLLISIONS = 16, /* These give a size to within about a quarter. */
    /* A large table with some popular entries has a few collisions of lines too. So lines alone
     * prove that data fits only if they say that it fits this many times over. */
    LINE_MARGIN = 4,
};

void address_history_add(AddressHistory *history, uint64_t address) {
    if (history->added < ADDRESSES_MAX)
        RESERVE(history->items, history->capacity, history->added + 1);
    history->items[history->added++ % ADDRESSES_MAX] = address;
}

void address_history_free(AddressHistory *history) {
    free(history->items);
    *history = (AddressHistory){0};
}

static int compare_addresses(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* How many addresses from the first share its block. */
static size_t run_length(const uint64_t *sorted, size_t count, unsigned bits) {
    size_t length = 1;
    while (length < count && sorted[length] >> bits == sorted[0] >> bits)
        length++;
    return length;
}

static double pairs_among(size_t count) {
    return (double)count * ((double)count - 1) / 2;
}

/* INFINITY if fewer than `least` pairs collide. */
static double reach_by_blocks(const uint64_t *sorted, size_t count, unsigned bits, double least) {
    double collisions = 0;
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(sorted + i, count - i, bits);
        collisions += pairs_among(length);
    }
    return collisions < least ? INFINITY : ldexp(pairs_among(count) / collisions, (int)bits);
}

static double reach_of_sorted(const uint64_t *sorted, size_t count, double least,
                              double line_margin) {
    const double by_lines = reach_by_blocks(sorted, count, LINE_BITS, least);
    const double by_pages = reach_by_blocks(sorted, count, PAGE_BITS, least);
    const double by_chunks = reach_by_blocks(sorted, count, CHUNK_BITS, 1);
    return fmin(line_margin * by_lines, fmin(by_pages, by_chunks));
}

uint64_t reach_estimate(const uint64_t *addresses, size_t count) {
    if (count < 2)
        return count * CACHE_LINE_BYTES;
    uint64_t *sorted = alloc_copy(addresses, count, sizeof *addresses);
    qsort(sorted, count, sizeof *sorted, compare_addresses);
    const double span = (double)(sorted[count - 1] - sorted[0]) + CACHE_LINE_BYTES;
    const double reach = fmin(reach_of_sorted(sorted, count, PRECISE_COLLISIONS, 1), span);
    free(sorted);
    return (uint64_t)fmin(reach, ldexp(pairs_among(count), CHUNK_BITS));
}

/* One instruction can serve both small and large data, as the lookup of a hash table does. This
 * drops the addresses of each block that is used so often that it must stay in the cache, and
 * returns how many are left. */
static size_t drop_popular(uint64_t *sorted, size_t count, unsigned bits, size_t all,
                           uint64_t cache_bytes) {
    /* What a block would get if data that just fills the cache were used evenly. */
    const double even = ldexp((double)all, (int)bits) / (double)cache_bytes;
    const double popular = fmax(SURE_COLLISIONS, even + 2 * sqrt(even) + 1);
    size_t kept = 0;
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(sorted + i, count - i, bits);
        for (size_t j = 0; (double)length < popular && j < length; j++)
            sorted[kept++] = sorted[i + j];
    }
    return kept;
}

static bool are_close(uint64_t a, uint64_t b) {
    return (a > b ? a - b : b - a) >> CHUNK_BITS == 0;
}

/* Whether most of the `cold` addresses came close to one of the two before them. The program then
 * works on a small part of its data at a time. */
static bool moves_slowly(const AddressHistory *history, const uint64_t *cold, size_t cold_count) {
    uint64_t before[2] = {0};
    size_t close = 0;
    for (size_t i = history->added > ADDRESSES_MAX ? history->added - ADDRESSES_MAX : 0;
         i < history->added; i++) {
        const uint64_t address = history->items[i % ADDRESSES_MAX];
        if (!bsearch(&address, cold, cold_count, sizeof *cold, compare_addresses))
            continue;
        close += are_close(address, before[0]) || are_close(address, before[1]) ? 1 : 0;
        before[1] = before[0];
        before[0] = address;
    }
    return 4 * close > 3 * (cold_count - 1);
}

/* A loop that walks through an array can miss only when it enters a new line. A load that is merely
 * hot is sampled at all places in a line alike, so only the excess at the entry is a wait. */
static double share_at_new_lines(const uint64_t *addresses, size_t count, int32_t stride,
                                 size_t size) {
    const uint64_t step = (uint64_t)llabs(stride);
    size_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t leading_edge = stride > 0 ? addresses[i] + size - 1 : ~addresses[i];
        entries += leading_edge % CACHE_LINE_BYTES < step;
    }
    const double even = (double)step / CACHE_LINE_BYTES;
    const double excess = (double)entries / (double)count - even;
    const double noise = sqrt(even * (1 - even) / (double)count);
    return excess > 2 * noise ? excess / (1 - even) : 0;
}

double reach_share_beyond(const AddressHistory *history, uint64_t cache_bytes, int32_t stride,
                          size_t size) {
    const size_t count = history->added < ADDRESSES_MAX ? history->added : ADDRESSES_MAX;
    if (count < 2)
        return NAN;
    uint64_t sorted[ADDRESSES_MAX];
    for (size_t i = 0; i < count; i++)
        sorted[i] = history->items[i];
    qsort(sorted, count, sizeof *sorted, compare_addresses);
    /* A few samples on one page already tell a stack slot or a global variable. */
    if (count < ADDRESSES_MIN)
        return run_length(sorted, count, PAGE_BITS) == count ? 0 : NAN;

    size_t cold = drop_popular(sorted, count, CHUNK_BITS, count, cache_bytes);
    cold = drop_popular(sorted, cold, PAGE_BITS, count, cache_bytes);
    cold = drop_popular(sorted, cold, LINE_BITS, count, cache_bytes);
    /* At twice the cache's size half of the accesses miss, and those take most of the time. */
    const double reach = reach_of_sorted(sorted, cold, SURE_COLLISIONS, LINE_MARGIN);
    const double beyond = fmax(0, fmin(1, reach / (double)cache_bytes - 1));
    if (cold < ADDRESSES_MIN)
        return beyond == 0 || 4 * cold < count ? 0 : NAN;
    if (moves_slowly(history, sorted, cold))
        return 0;
    const bool walks = stride != 0 && llabs(stride) < CACHE_LINE_BYTES;
    return beyond * (double)cold / (double)count *
           (walks ? share_at_new_lines(sorted, cold, stride, size) : 1);
}
