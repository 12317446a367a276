/* HotSpot's compressed numbers, in which it keeps line tables and the scopes of compiled code. */
#pragma once

#include "runtimes/jvm/layout.h"

/* Reads a range of the JVM's memory from its start, a few bytes at a time. */
typedef struct {
    const JvmTarget *target;
    uint64_t next, end; /* Addresses. */
    bool failed;        /* It went past the end, or the memory could not be read. */
    uint8_t window[64];
    uint64_t window_end; /* The address after the window's; or 0 if it is empty. */
} JvmStream;

JvmStream jvm_stream(const JvmTarget *target, uint64_t start, uint64_t size);

/* These return 0 once the stream has failed. */
uint8_t jvm_stream_byte(JvmStream *stream);
uint32_t jvm_stream_unsigned(JvmStream *stream);
int32_t jvm_stream_signed(JvmStream *stream);
