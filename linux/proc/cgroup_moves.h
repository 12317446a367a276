/* Learns which processes have been moved to another cgroup. A move is a write to a file of the
 * destination, so inotify on every cgroup's directory reports it. */
#pragma once

#include "base/map.h"
#include "proc/procfs.h"

typedef enum {
    MOVES_NOT_STARTED,
    MOVES_WATCHED,
    MOVES_UNKNOWABLE, /* Some cgroups cannot be watched. */
} MovesState;

/* Zero-initialise it. */
typedef struct {
    MovesState state;
    int inotify;
    Map directories; /* Their paths, by watch descriptor. */
} CgroupMoves;

/* Call it once, before the first `cgroup` file that is to stay valid is read. */
void cgroup_moves_start(CgroupMoves *moves, const Procfs *procfs);

/* Watches a cgroup and those below it. Tasks can enter a new cgroup before it is watched, so its
 * members are added to `moved`, unless that is NULL. Returns whether all are watched. */
bool cgroup_moves_watch(CgroupMoves *moves, const char *path, PidList *moved);

/* Adds to `moved` the tasks that may have moved since the last call. Returns false if any other
 * may have moved too. */
bool cgroup_moves_collect(CgroupMoves *moves, PidList *moved);

void cgroup_moves_free(CgroupMoves *moves);
