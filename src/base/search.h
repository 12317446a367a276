/* Binary search for a boundary, where bsearch() needs an equal item. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef bool SearchTest(const void *item, const void *key);

/* Returns the index of the first item that fails the test, or `count`. All items that pass must
 * come first. */
static inline size_t search_place(const void *items, size_t count, size_t size, SearchTest *passes,
                                  const void *key) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (passes((const char *)items + middle * size, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
