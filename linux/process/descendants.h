/* Reaps a command and its orphans, which become pmutop's children, and adds up what they used. */
#pragma once

#include "model/usage.h"
#include "proc/procfs.h"

typedef struct {
    double spent[ACTIVITY_COUNT]; /* What the reaped descendants used. */
    uint64_t peak_bytes;          /* The peak resident memory of any one of them. */
    /* The children that pmutop had before the command, as a shell leaves for `<(...)`. */
    PidList inherited;
} Descendants;

/* Call it before the command is started. */
void descendants_init(Descendants *descendants);
void descendants_free(Descendants *descendants);

/* Like waitpid(). Adds the child's usage, if the child is the command or descends from it. */
pid_t descendants_reap(Descendants *descendants, pid_t which, int *status, int options);

/* Lists the orphans that have not been reaped. Returns whether there may be any. */
bool descendants_list_orphans(const Descendants *descendants, PidList *orphans);

/* Reaps those that have ended, and adds what the others have used so far. Returns whether any may
 * still run. Call it once. */
bool descendants_add_remaining(Descendants *descendants);
