/* The language runtimes: how each is recognised, the reader of its frames if it has one, and
 * otherwise how to make it write a perf map. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RUNTIME_NONE,
    RUNTIME_JVM,
    RUNTIME_NODE,
    RUNTIME_DOTNET,
    RUNTIME_PYTHON, /* Without a perf map it has no JIT code at all. */
    RUNTIME_COUNT,
} Runtime;

typedef struct RuntimeReader RuntimeReader;

/* How the reading of all the processes of one runtime stands. Zero-initialise it. */
typedef struct {
    uint64_t placed;      /* Samples that got the runtime's frames. */
    uint64_t dropped;     /* Those that had to go without. */
    char refusal[192];    /* Why some process has only native frames; or empty. */
    const char *caveat;   /* A sentence about the frames that are shown; or NULL. */
    bool cut_in_code;     /* A stack was cut short because its code has no frame pointers. */
    int sample_program;   /* A BPF program that is to run at each sample; or 0. */
    bool wants_wakeups;   /* Each sample is to wake the sampler. */
    bool wants_stack_top; /* Even without a call graph, samples are to copy the innermost frame. */
    void *shared;         /* The reader's own. */
} RuntimeStatus;

/* NULL if it has none. */
const RuntimeReader *runtime_reader(Runtime runtime);

/* Whether its generated code keeps frame pointers only when it is told to. */
bool runtime_lacks_frame_pointers(Runtime runtime);

/* Appends a space and a sentence for each thing that the runtime's frames lack. */
void runtime_describe_status(Runtime runtime, const RuntimeStatus *status, Buffer *out);

/* The runtime whose main program or library this is. */
Runtime runtime_of_file(const char *path);

/* Appends a space and a sentence that says how to get its perf map. */
void runtime_advise(Runtime runtime, int32_t pid, Buffer *out);
