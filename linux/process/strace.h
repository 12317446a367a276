/* Runs strace on one process, with no more privileges than the user has. */
#pragma once

#include "process/open_files.h"

typedef struct {
    pid_t child; /* For helper_end(). */
    int output;
} Strace;

/* Only the main thread may call it. Returns 0 or a negative errno value. */
int strace_start(Strace *strace, pid_t pid);

/* Passes strace's lines to `sink` until it ends, and closes `output`. */
void strace_relay(int output, LineSink *sink, void *context);
