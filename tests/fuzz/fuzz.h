/* What the libFuzzer targets share. Each other C file here is one target; run.sh runs them. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert(), no build flag turns it off. */
#define REQUIRE(condition) fuzz_require(condition, #condition, __FILE__, __LINE__)

static inline void fuzz_require(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
        abort();
    }
}

/* The input up to its first NUL, in a block of just that size so that ASan sees any overrun. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
    return alloc_substring(size ? (const char *)data : "", size);
}

static inline bool fuzz_inside(const void *part, size_t length, const void *whole, size_t size) {
    const uintptr_t offset = (uintptr_t)part - (uintptr_t)whole;
    return offset <= size && length <= size - offset;
}

/* A refusal must say why. */
#define REQUIRE_EXPLAINED(accepted, error) REQUIRE((accepted) || (error).message[0])
