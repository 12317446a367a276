/* Where a process's samples fell. Every string may have been chosen by that process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* Demangled; OBJECT+0xOFFSET where there is no symbol. */
    const char *object;
    const char *source; /* FILE:LINE of its hottest address, or empty. */
    uint64_t samples;
    double percent; /* Of the event, so weighted by each sample's period. */
} HotFunction;

typedef struct {
    int32_t pid;
    const char *event;    /* What is really sampled. */
    const char *scope;    /* "user", "kernel" or "user+kernel". */
    const char *fallback; /* Why that is not the event asked for, as a sentence; NULL if it is. */
    const char *caveat;   /* What else limits the result, in sentences; NULL if nothing does. */
    uint8_t precise;      /* The precise_ip that was granted. */
    uint64_t samples, lost;
    const HotFunction *functions;
    size_t function_count;
} Profile;
