#include "model/reach.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

/* Collisions are counted in cache lines, pages and chunks. Larger blocks collide sooner, and so
 * answer with fewer samples. Smaller ones see through data that is spread thinly. Each overstates
 * the reach, so the least of their answers is taken. */
enum { CHUNK_BITS = 18 };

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

void addresses_sort(uint64_t *addresses, size_t count) {
    qsort(addresses, count, sizeof *addresses, compare_addresses);
}

size_t addresses_drop_popular(uint64_t *sorted, size_t count, unsigned bits, double popular) {
    size_t kept = 0;
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(sorted + i, count - i, bits);
        for (size_t j = 0; (double)length < popular && j < length; j++)
            sorted[kept++] = sorted[i + j];
    }
    return kept;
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
    const double by_lines = reach_by_blocks(sorted, count, CACHE_LINE_BITS, least);
    const double by_pages = reach_by_blocks(sorted, count, SMALL_PAGE_BITS, least);
    const double by_chunks = reach_by_blocks(sorted, count, CHUNK_BITS, 1);
    return fmin(line_margin * by_lines, fmin(by_pages, by_chunks));
}

uint64_t reach_estimate(const uint64_t *addresses, size_t count) {
    if (count < 2)
        return count * CACHE_LINE_BYTES;
    uint64_t *sorted = alloc_copy(addresses, count, sizeof *addresses);
    addresses_sort(sorted, count);
    const double span = (double)(sorted[count - 1] - sorted[0]) + CACHE_LINE_BYTES;
    const double reach = fmin(reach_of_sorted(sorted, count, PRECISE_COLLISIONS, 1), span);
    free(sorted);
    return (uint64_t)fmin(reach, ldexp(pairs_among(count), CHUNK_BITS));
}

/* One instruction can serve both small and large data, as the lookup of a hash table does. This
 * drops the addresses of each block that is used so often that it must stay in the cache, and
 * returns how many are left. */
static size_t drop_cached(uint64_t *sorted, size_t count, unsigned bits, size_t all,
                          uint64_t cache_bytes) {
    /* What a block would get if data that just fills the cache were used evenly. */
    const double even = ldexp((double)all, (int)bits) / (double)cache_bytes;
    const double popular = fmax(SURE_COLLISIONS, even + 2 * sqrt(even) + 1);
    return addresses_drop_popular(sorted, count, bits, popular);
}

static bool are_close(uint64_t a, uint64_t b) {
    return (a > b ? a - b : b - a) >> CHUNK_BITS == 0;
}

/* How each address lies to those that were sampled before it, as shares from 0 to 1. */
typedef struct {
    double close;  /* To one of the two before. */
    double higher; /* Than the one before. */
} AddressOrder;

/* Of the history's addresses that are among the `cold` ones. */
static AddressOrder progress_of(const AddressHistory *history, const uint64_t *cold, size_t count) {
    uint64_t before[2] = {0};
    AddressOrder progress = {0};
    for (size_t i = history->added > ADDRESSES_MAX ? history->added - ADDRESSES_MAX : 0;
         i < history->added; i++) {
        const uint64_t address = history->items[i % ADDRESSES_MAX];
        if (!bsearch(&address, cold, count, sizeof *cold, compare_addresses))
            continue;
        progress.close += are_close(address, before[0]) || are_close(address, before[1]);
        progress.higher += before[0] && address > before[0];
        before[1] = before[0];
        before[0] = address;
    }
    const double steps = (double)count - 1;
    return (AddressOrder){progress.close / steps, progress.higher / steps};
}

/* For a load that a loop moves by less than a line. It can miss only where it enters a line, or in
 * the loop's first round. One that is merely hot is sampled at all places in a line alike. */
static double share_of_walk(const uint64_t *addresses, size_t count, int32_t stride, size_t size,
                            AddressOrder progress) {
    const size_t step = (size_t)llabs(stride);
    size_t at_place[CACHE_LINE_BYTES] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t leading_edge = stride > 0 ? addresses[i] + size - 1 : ~addresses[i];
        at_place[leading_edge % CACHE_LINE_BYTES / step]++;
    }
    const double even = (double)step / CACHE_LINE_BYTES;
    const double excess = (double)at_place[0] / (double)count - even;
    const double noise = sqrt(even * (1 - even) / (double)count);
    const double at_entry = excess > 2 * noise ? excess / (1 - even) : 0;
    /* Addresses that keep their direction from sample to sample are one long walk. */
    if (fabs(progress.higher - 0.5) > fmax(1.0 / 6, 1.2 / sqrt((double)count)))
        return at_entry;

    /* Short walks that start anywhere, as over a bucket or a string, wait in their first round.
     * That shows if the objects are aligned, since the samples then crowd at a few places. */
    double collisions = 0;
    for (size_t i = 1; i < CACHE_LINE_BYTES; i++)
        collisions += pairs_among(at_place[i]);
    const double by_chance = pairs_among(count - at_place[0]) * fmin(1, even / (1 - even));
    if (collisions > fmax(1.4 * by_chance, by_chance + 3 * sqrt(by_chance) + 1))
        return 1;
    return at_entry >= 0.5 ? at_entry : NAN;
}

double reach_share_beyond(const AddressHistory *history, uint64_t cache_bytes, int32_t stride,
                          size_t size) {
    const size_t count = history->added < ADDRESSES_MAX ? history->added : ADDRESSES_MAX;
    if (count < 2)
        return NAN;
    uint64_t sorted[ADDRESSES_MAX];
    for (size_t i = 0; i < count; i++)
        sorted[i] = history->items[i];
    addresses_sort(sorted, count);
    /* A few samples on one page already tell a stack slot or a global variable. */
    if (count < ADDRESSES_MIN)
        return run_length(sorted, count, SMALL_PAGE_BITS) == count ? 0 : NAN;

    size_t cold = drop_cached(sorted, count, CHUNK_BITS, count, cache_bytes);
    cold = drop_cached(sorted, cold, SMALL_PAGE_BITS, count, cache_bytes);
    cold = drop_cached(sorted, cold, CACHE_LINE_BITS, count, cache_bytes);
    /* At twice the cache's size half of the accesses miss, and those take most of the time. */
    const double reach = reach_of_sorted(sorted, cold, SURE_COLLISIONS, LINE_MARGIN);
    const double beyond = fmax(0, fmin(1, reach / (double)cache_bytes - 1));
    if (cold < ADDRESSES_MIN)
        return beyond == 0 || 4 * cold < count ? 0 : NAN;
    /* The program works on a small part of its data at a time. */
    const AddressOrder progress = progress_of(history, sorted, cold);
    if (beyond == 0 || progress.close > 0.75)
        return 0;
    const bool walks = stride != 0 && llabs(stride) < CACHE_LINE_BYTES;
    return beyond * (double)cold / (double)count *
           (walks ? share_of_walk(sorted, cold, stride, size, progress) : 1);
}
