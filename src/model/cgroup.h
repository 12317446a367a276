/* The record of one cgroup for one interval. Under cgroup v1 each controller has a hierarchy of its
 * own, and a record holds what each of them says of the same path. */
#pragma once

#include "model/value.h"

/* The figures that are read together. Recordings hold these bits, so a new part goes last. */
typedef enum {
    CGROUP_TIME = 1 << 0,
    CGROUP_MEMORY = 1 << 1,
    CGROUP_QUOTA = 1 << 2,
    CGROUP_PRESSURE = 1 << 3,
} CgroupPart;

typedef uint32_t CgroupParts; /* A set of CgroupPart. */

/* One row for each figure: its CgroupFigure, its name in a recording, its part, and whether a join
 * of intervals has the MEAN or the LAST value. The units are bytes, cores and shares from 0 to 1. A
 * limit is the tightest of the cgroup and its ancestors, or 0 if there is none. */
/* clang-format off */
#define CGROUP_FIGURES(ROW)                                                                        \
    ROW(MEMORY_USED,     "memory_used",     MEMORY,   LAST)                                        \
    ROW(MEMORY_LIMIT,    "memory_limit",    MEMORY,   LAST)                                        \
    /* Of the cgroup or ancestor that is nearest to its own limit: the memory that cannot be */    \
    /* reclaimed, and that limit. */                                                               \
    ROW(FULLEST_HELD,    "fullest_held",    MEMORY,   LAST)                                        \
    ROW(FULLEST_LIMIT,   "fullest_limit",   MEMORY,   LAST)                                        \
    ROW(OOM_KILLS,       "oom_kills",       MEMORY,   LAST) /* Since the cgroup was made. */       \
    ROW(CPU_LIMIT,       "cpu_limit",       QUOTA,    LAST)                                        \
    /* The share of a quota's periods in which it ran out: the highest of those that apply. */     \
    ROW(THROTTLED,       "throttled",       QUOTA,    MEAN)                                        \
    ROW(PRESSURE_CPU,    "pressure_cpu",    PRESSURE, MEAN)                                        \
    ROW(PRESSURE_MEMORY, "pressure_memory", PRESSURE, MEAN)                                        \
    ROW(PRESSURE_IO,     "pressure_io",     PRESSURE, MEAN)

#define AS_CGROUP_FIGURE(id, name, part, join) CGROUP_##id,
typedef enum { CGROUP_FIGURES(AS_CGROUP_FIGURE) CGROUP_FIGURE_COUNT } CgroupFigure;
/* clang-format on */

typedef struct {
    const char *path;  /* A shared text. */
    double seconds;    /* CPU time in the interval, with its descendants', by its own account. */
    CgroupParts parts; /* Those whose figures were read. */
    Value figures[CGROUP_FIGURE_COUNT];
} Cgroup;

static inline CgroupPart cgroup_figure_part(CgroupFigure id) {
#define AS_CGROUP_PART(id, name, part, join) CGROUP_##part,
    static const CgroupPart parts[CGROUP_FIGURE_COUNT] = {CGROUP_FIGURES(AS_CGROUP_PART)};
    return parts[id];
}

/* `cgroup` may be NULL. */
static inline Value cgroup_figure(const Cgroup *cgroup, CgroupFigure id) {
    if (cgroup && cgroup->parts & cgroup_figure_part(id))
        return cgroup->figures[id];
    return (Value){.notes = NOTE_PENDING};
}
