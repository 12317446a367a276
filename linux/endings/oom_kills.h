/* Notices the kills of the kernel's OOM killer, for a cgroup or for the machine. */
#pragma once

#include "proc/procfs.h"

typedef struct {
    pid_t pid;
    char comm[COMM_MAX];
} OomVictim;

typedef void OomVictimVisitor(void *context, const OomVictim *victim);

/* Zero-initialise it. */
typedef struct {
    bool has_count;
    uint64_t count;     /* The kernel's, since boot. */
    uint64_t next_line; /* The log's number for the first line that has not been read. */
} OomKills;

/* Returns the number of kills since the last call. */
uint64_t oom_kills_count(OomKills *kills, Procfs *procfs);

/* Visits the last `most` victims that the kernel's log names, and none of them twice. It does
 * nothing if the log may not be read. */
void oom_kills_read_log(OomKills *kills, uint64_t most, OomVictimVisitor *visit, void *context);
