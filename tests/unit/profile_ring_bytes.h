/* Writes ring records as the kernel does, for the tests of sampling. */
#pragma once

#include "base/alloc.h"
#include "base/buffer.h"
#include "profile/ring_record.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { PID = 100, EVENT_ID = 7 };

/* The PID and the thread ID, which are equal, so byte order does not matter. */
#define THREAD ((uint64_t)PID << 32 | PID)

static inline void put_record(Buffer *out, uint32_t type, uint16_t misc, const uint64_t *words,
                              size_t size) {
    const struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + size)};
    buffer_append(out, (const char *)&header, sizeof header);
    buffer_append(out, (const char *)words, size);
}

static inline void put_sample(Buffer *out, uint64_t time, uint64_t address, uint64_t period) {
    const uint64_t words[] = {address, THREAD, time, EVENT_ID, period};
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words, sizeof words);
}

/* The path has at most 7 bytes. */
static inline void put_mapping(Buffer *out, uint64_t time, uint64_t start, uint64_t length,
                               const char *path) {
    uint64_t words[] = {THREAD, start, length, 0, 0, 1, 0, 0, 0, THREAD, time, EVENT_ID};
    memcpy(&words[8], path, strlen(path) + 1);
    put_record(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, words, sizeof words);
}
