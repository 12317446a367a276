/* What each thread's blocked system call waits on. Nothing that a descriptor points to is touched.
 */
#pragma once

#include "process/open_files.h"

/* A line "TID CALL WORDS" for each thread that sleeps in a call on a descriptor. The words name the
 * file, a socket's peer, or who holds a lock. `live_thread` is as `tid` for procfs_path(). Returns
 * 0 or a negative errno value. */
int blocked_calls_list(Procfs *procfs, pid_t pid, pid_t live_thread, LineSink *sink, void *context);
