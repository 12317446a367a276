#include "base/buffer.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_room(Buffer *buffer, size_t extra) {
    if (buffer->length + extra >= buffer->capacity)
        RESERVE(buffer->data, buffer->capacity, buffer->length + extra + 1);
    return buffer->data + buffer->length;
}

void buffer_truncate(Buffer *buffer, size_t length) {
    buffer->length = length;
    *buffer_room(buffer, 0) = '\0';
}

void buffer_append(Buffer *buffer, const char *bytes, size_t length) {
    memcpy(buffer_room(buffer, length), bytes, length);
    buffer_truncate(buffer, buffer->length + length);
}

void buffer_add(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_repeat(Buffer *buffer, char byte, size_t count) {
    memset(buffer_room(buffer, count), byte, count);
    buffer_truncate(buffer, buffer->length + count);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(buffer_room(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        const size_t needed = length < 0 ? 0 : (size_t)length;
        if (needed <= room) {
            buffer_truncate(buffer, buffer->length + needed);
            return;
        }
        room = needed;
    }
}

void buffer_trim_spaces(Buffer *buffer) {
    while (buffer->length > 0 && buffer->data[buffer->length - 1] == ' ')
        buffer_truncate(buffer, buffer->length - 1);
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
