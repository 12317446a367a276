/* What has been read of one process's /tmp/perf-PID.map. Zero-initialise a PerfMap. */
#pragma once

#include "symbols/notice.h"
#include "symbols/target_files.h"

typedef struct {
    bool read;
    Buffer text;
    Symbols symbols;
    ProfileNotices notices;
    struct stat status;
    double due; /* On the steady clock. Reading it again before then would take too much time. */
} PerfMap;

/* Reads the file if it has changed. */
void perf_map_refresh(PerfMap *map, const TargetProcess *target);
/* It changes with the file, and is 0 until one has been read. */
uint32_t perf_map_version(const PerfMap *map);
void perf_map_free(PerfMap *map);
