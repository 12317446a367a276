/* The symbolizer: a child process that reads symbols. The sampled process chooses the files, and
 * reading them can block, exhaust memory or crash a library, which must not harm the monitor.
 *
 * It replies to requests in order. Each message is its struct and then its text, with a NUL. */
#pragma once

#include "symbols/request.h"

#include <sys/types.h>

typedef struct {
    pid_t child; /* 0 while there is none. */
    int socket;
} Symbolizer;

/* What the child process runs. It must end the process, and not return. */
typedef void SymbolizerMain(const void *context, int socket);

bool symbolizer_start(Symbolizer *symbolizer);
/* The same, but the child runs `run` instead of replying to requests. */
bool symbolizer_start_with(Symbolizer *symbolizer, SymbolizerMain *run, const void *context);
void symbolizer_stop(Symbolizer *symbolizer);

/* Drops the first `used` bytes of `in`, and appends what recv() gives. False once the other end is
 * gone. */
bool symbolizer_receive(int socket, Buffer *in, size_t used, int flags);
