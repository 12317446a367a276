/* Allocation that cannot fail: when memory runs out, the program exits with a message. */
#pragma once

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Makes room for `needed` elements in the array `items`, which has room for `capacity`. */
#define RESERVE(items, capacity, needed)                                                           \
    ((items) = alloc_reserve((items), &(capacity), (needed), sizeof *(items)))

/* Zero-filled. */
void *alloc_array(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_reserve(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));
/* NULL if `count` is 0. */
void *alloc_copy(const void *items, size_t count, size_t size);
char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_substring(const char *text, size_t length) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Starts to bring an object into the cache. */
static inline void prefetch(const void *object, size_t size) {
    enum { LINE_BYTES = 64 };
    for (size_t at = 0; at < size; at += LINE_BYTES)
        __builtin_prefetch((const char *)object + at);
}

/* How many objects ahead a walk over thousands should ask for. */
enum { PREFETCH_AHEAD = 8 };

/* Makes *owner a copy of `text`, and allocates only if the two differ. */
void alloc_assign(char **owner, const char *text);

/* Returns freed heap memory to the kernel, if the C library would otherwise keep it. */
void alloc_trim(void);
