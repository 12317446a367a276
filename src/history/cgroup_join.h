/* Joins the records of cgroups over consecutive intervals. A figure that is a mean covers only the
 * parts that measured it, and is approximate if any did not. */
#pragma once

#include "base/text_index.h"
#include "model/snapshot.h"

/* Zero-initialise it. */
typedef struct {
    TextIndex paths; /* A path's number is its place in both arrays. */
    Cgroup *sums;
    struct CgroupMeans *means;
    size_t sum_capacity, mean_capacity;
} CgroupJoin;

/* Starts the next joined interval. */
void cgroup_join_begin(CgroupJoin *join);
void cgroup_join_add(CgroupJoin *join, const Snapshot *part);
/* Gives the joined interval its cgroups, which last until the next call. More can be added. */
void cgroup_join_finish(CgroupJoin *join, Snapshot *draft);
void cgroup_join_free(CgroupJoin *join);
