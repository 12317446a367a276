#include "runtimes/jvm/numbers.h"

JvmStream jvm_stream(const JvmTarget *target, uint64_t start, uint64_t size) {
    return (JvmStream){target, start, start + size, .failed = start + size < start};
}

/* The window is aligned, so it never reaches into a page that the range is not in. */
uint8_t jvm_stream_byte(JvmStream *stream) {
    const size_t size = sizeof stream->window;
    if (stream->next >= stream->end)
        stream->failed = true;
    if (!stream->failed && stream->next >= stream->window_end) {
        const uint64_t start = stream->next - stream->next % size;
        stream->failed = !runtime_read(stream->target->process, start, stream->window, size);
        stream->window_end = start + size;
    }
    return stream->failed ? 0 : stream->window[stream->next++ % size];
}

/* A number has up to five bytes, each worth 64 times the one before. A byte below 192 ends it. */
uint32_t jvm_stream_unsigned(JvmStream *stream) {
    enum { BYTES_MAX = 5, SHIFT = 6, CONTINUES = 192 };
    uint32_t number = 0;
    for (unsigned i = 0; i < BYTES_MAX; i++) {
        const uint32_t byte = jvm_stream_byte(stream);
        number += (byte - stream->target->layout.version.number_bias) << (i * SHIFT);
        if (byte < CONTINUES)
            break;
    }
    return stream->failed ? 0 : number;
}

/* The lowest bit is the sign. */
int32_t jvm_stream_signed(JvmStream *stream) {
    const uint32_t number = jvm_stream_unsigned(stream);
    return (int32_t)(number >> 1 ^ -(number & 1));
}
