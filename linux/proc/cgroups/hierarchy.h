/* Where the hierarchies of cgroups are mounted, and reading their files. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Each controller is served by its version 1 hierarchy if it has one, and otherwise by the unified
 * one. */
typedef enum {
    HIERARCHY_UNIFIED,
    HIERARCHY_CPUACCT,
    HIERARCHY_CPU,
    HIERARCHY_MEMORY,
    HIERARCHY_COUNT
} HierarchyId;

typedef struct {
    char *directory; /* NULL if it is not mounted. */
    char *root;      /* The cgroup that is mounted there. A container may see only its own. */
    bool unified;
} Hierarchy;

typedef struct {
    Hierarchy items[HIERARCHY_COUNT];
    Buffer text; /* What was read last. */
} Hierarchies;

/* `all` starts zeroed. */
void hierarchies_find(Hierarchies *all);
void hierarchies_free(Hierarchies *all);

/* Whether the cgroup is within what is mounted. A container's ancestors are not. */
bool hierarchies_cover(const Hierarchies *all, HierarchyId id, const char *path);

/* Reads a cgroup's file into `all->text`. Returns 0 or a negative errno value, which is -ENXIO if
 * the cgroup is outside what is mounted. */
int hierarchies_read(Hierarchies *all, HierarchyId id, const char *path, const char *name);
