/* The language runtimes that can write a perf map, and how to make each do so. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum {
    RUNTIME_NONE,
    RUNTIME_JVM,
    RUNTIME_NODE,
    RUNTIME_DOTNET,
    RUNTIME_PYTHON, /* Without a perf map it has no JIT code at all. */
    RUNTIME_COUNT,
} Runtime;

/* The runtime whose main program or library this is. */
Runtime runtime_of_file(const char *path);

/* Appends a space and a sentence that says how to get its perf map. */
void runtime_advise(Runtime runtime, int32_t pid, Buffer *out);
