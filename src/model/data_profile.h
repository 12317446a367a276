/* The part of a profile that says which data its samples went to. Weights are in the profile's
 * unit. Every string may have been chosen by a sampled process. */
#pragma once

#include "model/sample_access.h"

#include <stddef.h>

enum { SHARED_FIELDS_MAX = 8 };

typedef struct {
    const struct HotFunction *function;
    uint64_t weight;
} DataUser;

/* A variable, a field of one, or a mapping, in one process. */
typedef struct {
    const char *name, *process_name;
    int32_t pid;
    uint32_t id; /* The same in each later profile from the same builder. */
    DataKind kind;
    uint64_t weight, waited;
    uint64_t extent; /* Bytes, of the whole variable or mapping; 0 if unknown. */
    uint64_t reach;  /* The bytes that the accesses range over, as an estimate; 0 if unknown. */
    const DataUser *users; /* The heaviest first. */
    size_t user_count;
} HotData;

/* A cache line that threads used at the same time, with a writer among them. */
typedef struct {
    bool same_bytes;                       /* True sharing. */
    const char *fields[SHARED_FIELDS_MAX]; /* In the order of their addresses. */
    size_t field_count, threads;
    int32_t pid;
    uint64_t weight;
} SharedLine;

typedef struct {
    AccessSource source;
    uint64_t caches[CACHE_LEVELS];
    const HotData *items; /* The heaviest first, like the lines. */
    size_t count;
    const SharedLine *lines;
    size_t line_count;
    bool several_processes;
    /* Of the samples in no item, those that may have used memory. The rest did not, or were the
     * kernel's. */
    uint64_t untraced;
    uint64_t waited, unjudged; /* Of all samples. Only for ACCESSES_OF_TIME. */
} DataProfile;

typedef struct {
    uint64_t address;
    const char *text, *source;
    uint64_t weight, waited;
} HotInstruction;
