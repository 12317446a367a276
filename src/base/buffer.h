/* A growing string. Zero-initialise it; it may hold NUL bytes and always ends in one. */
#pragma once

#include <stddef.h>

typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

/* Returns room for `extra` bytes and a NUL after the contents; buffer_truncate() sets the length.
 */
char *buffer_room(Buffer *buffer, size_t extra);
void buffer_truncate(Buffer *buffer, size_t length);
void buffer_append(Buffer *buffer, const char *bytes, size_t length);
void buffer_add(Buffer *buffer, const char *text);
void buffer_repeat(Buffer *buffer, char byte, size_t count);
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Removes the spaces at its end. */
void buffer_trim_spaces(Buffer *buffer);

/* Never NULL. */
const char *buffer_text(const Buffer *buffer);
void buffer_free(Buffer *buffer);
