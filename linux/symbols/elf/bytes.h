/* A range of bytes whose offsets are checked at every access. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* Empty unless all of it is there. */
static inline Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size) {
    if (!bytes.data || offset > bytes.size || size > bytes.size - offset)
        return (Bytes){0};
    return (Bytes){bytes.data + offset, (size_t)size};
}

static inline Bytes bytes_from(Bytes bytes, uint64_t offset) {
    return bytes_slice(bytes, offset, bytes.size - offset);
}

/* Copying makes the checks hold even if the file is written to meanwhile. Out of range, the item
 * is zero, which ELF takes for "none" throughout. */
static inline bool bytes_item(Bytes bytes, uint64_t offset, uint64_t index, void *item,
                              size_t size) {
    const Bytes source = bytes_slice(bytes, offset + index * size, size);
    memset(item, 0, size);
    if (source.data)
        memcpy(item, source.data, size);
    return source.data != NULL;
}

/* NULL unless a NUL ends it. */
static inline const char *bytes_string(Bytes bytes) {
    return bytes.size && memchr(bytes.data, 0, bytes.size) ? bytes.data : NULL;
}
