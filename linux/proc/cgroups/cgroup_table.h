/* The cgroups in use, by path. A part of a cgroup is read when it is first asked for in a refresh,
 * together with the same part of the ancestors that its limits depend on. */
#pragma once

#include "base/map.h"
#include "model/cgroup.h"
#include "proc/cgroups/hierarchy.h"

enum { CGROUP_PRESSURES = CGROUP_PRESSURE_IO - CGROUP_PRESSURE_CPU + 1 };

typedef struct CgroupEntry CgroupEntry;

struct CgroupEntry {
    Cgroup record;
    CgroupEntry *parent;   /* NULL for the root. */
    CgroupParts earlier;   /* Those that were read in the refresh before, and so give deltas. */
    CgroupParts asked;     /* Those that were asked of this cgroup itself in this refresh. */
    bool in_use;           /* It or a descendant was read in the refresh before. */
    uint64_t contended_in; /* The last refresh in which a process in it waited for a CPU; or 0. */

    /* The cgroup or ancestor that sets the tightest limit; or NULL. */
    CgroupEntry *memory_limiter, *cpu_limiter;
    double held_bytes; /* What cannot be reclaimed. Read only for a cgroup that sets a limit. */
    /* Of its own quota in the interval: the share of the periods in which that ran out, and the
     * seconds for which it was throttled, summed over the CPUs. */
    Value throttled_share;
    double throttled_seconds;

    /* The last readings. Times are in seconds. */
    double usage, throttled_time, stalls[CGROUP_PRESSURES];
    uint64_t periods, throttled_periods;
    bool has_usage, has_throttling; /* Whether each could be read the last time. */
};

/* Zero-initialise it. */
typedef struct {
    Hierarchies hierarchies;
    bool knows_hierarchies;
    double interval;
    CgroupEntry **entries; /* A parent comes before its children. */
    size_t count, capacity;
    Map by_path;
} CgroupTable;

/* Starts a refresh, `interval` seconds after the last, and drops the unused cgroups. */
void cgroup_table_advance(CgroupTable *table, double interval);

/* `path` starts with a slash. The entry lasts until the next advance. */
CgroupEntry *cgroup_table_get(CgroupTable *table, const char *path, CgroupParts parts);

void cgroup_table_free(CgroupTable *table);
