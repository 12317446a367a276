/* Pages of a recording that are held in memory, in order of number. Zero-initialise it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { STORE_PAGE_BYTES = 4096 };

typedef struct {
    uint32_t number; /* From 0, so its offset in the file is number * STORE_PAGE_BYTES. */
    char *bytes;
} StorePage;

typedef struct {
    StorePage *items;
    size_t count, capacity;
} PageSet;

/* NULL if the set lacks that page. */
const char *page_set_get(const PageSet *set, uint32_t number);
void page_set_put(PageSet *set, uint32_t number, const void *bytes);
/* Removes the pages from `number` on. */
void page_set_truncate(PageSet *set, uint32_t number);
void page_set_free(PageSet *set);
