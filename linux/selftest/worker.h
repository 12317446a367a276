/* The child process that runs the loops. It answers each request on its socket with 0 or an errno
 * value. */
#pragma once

#include "model/loop.h"

typedef struct {
    char loop[16];   /* Its name. */
    uint64_t rounds; /* 0 only maps the loop's memory and moves to `cpu`. */
    Runner runner;
    int32_t cpu;
    CacheSizes caches;
} LoopRequest;

/* It ends when the socket is closed. */
_Noreturn void worker_serve(int socket);
