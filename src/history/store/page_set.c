#include "history/store/page_set.h"

#include "base/alloc.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

static bool is_before(const void *page, const void *number) {
    return ((const StorePage *)page)->number < *(const uint32_t *)number;
}

/* The index of the first page whose number is at least `number`. */
static size_t lower_bound(const PageSet *set, uint32_t number) {
    return search_place(set->items, set->count, sizeof *set->items, is_before, &number);
}

const char *page_set_get(const PageSet *set, uint32_t number) {
    const size_t i = lower_bound(set, number);
    return i < set->count && set->items[i].number == number ? set->items[i].bytes : NULL;
}

void page_set_put(PageSet *set, uint32_t number, const void *bytes) {
    const size_t i = lower_bound(set, number);
    if (i == set->count || set->items[i].number != number) {
        RESERVE(set->items, set->capacity, set->count + 1);
        memmove(&set->items[i + 1], &set->items[i], (set->count - i) * sizeof *set->items);
        set->items[i] = (StorePage){number, alloc_array(1, STORE_PAGE_BYTES)};
        set->count++;
    }
    memcpy(set->items[i].bytes, bytes, STORE_PAGE_BYTES);
}

void page_set_truncate(PageSet *set, uint32_t number) {
    while (set->count > 0 && set->items[set->count - 1].number >= number)
        free(set->items[--set->count].bytes);
}

void page_set_free(PageSet *set) {
    page_set_truncate(set, 0);
    free(set->items);
    *set = (PageSet){0};
}
