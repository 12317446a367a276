/* The processes that were in the symbolizer's recent requests. Zero-initialise the table. */
#pragma once

#include "symbols/perf_map.h"
#include "symbols/request.h"

enum { KNOWN_PROCESSES_MAX = 128 };

typedef struct {
    uint32_t serial; /* 0 in a free slot. */
    uint64_t last_used;
    TargetProcess target;
    PerfMap perf_map;
    bool has_ancestry;
    Ancestry ancestry; /* With the forks from before sampling began. */
} KnownProcess;

typedef struct {
    KnownProcess items[KNOWN_PROCESSES_MAX];
    uint64_t uses;
} KnownProcesses;

/* A new one takes the place of the least recently used. */
KnownProcess *known_processes_find(KnownProcesses *processes, ProgramKey process);
void known_processes_forget(KnownProcesses *processes, ProgramKey process);
