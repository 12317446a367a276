/* Who holds the locks that others wait for, and whether those waits form a cycle. */
#pragma once

#include "proc/procfs.h"

/* If threads of the process wait for each other's mutexes, appends words that say which. */
void mutex_find_deadlock(Procfs *procfs, pid_t pid, Buffer *deadlock);

/* The process that took the file lock which `pid` waits for; 0 if /proc/locks does not say. If the
 * holders wait for each other, appends words that say which. */
pid_t file_lock_find_holder(Procfs *procfs, pid_t pid, Buffer *deadlock);
