#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("pmutop: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *alloc_array(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *alloc_resize(void *items, size_t count, size_t size) {
    return checked(reallocarray(items, count ? count : 1, size));
}

void *alloc_reserve(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity)
        return items;
    const size_t grown = *capacity + *capacity / 2 + 4;
    *capacity = needed > grown ? needed : grown;
    return alloc_resize(items, *capacity, size);
}

void *alloc_copy(const void *items, size_t count, size_t size) {
    return count ? memcpy(alloc_resize(NULL, count, size), items, count * size) : NULL;
}

char *alloc_string(const char *text) {
    return checked(strdup(text));
}

char *alloc_substring(const char *text, size_t length) {
    return checked(strndup(text, length));
}

char *alloc_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void alloc_assign(char **owner, const char *text) {
    if (*owner && strcmp(*owner, text) == 0)
        return;
    char *copy = alloc_string(text);
    free(*owner);
    *owner = copy;
}

void alloc_trim(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
