/* Our own child processes, which must not be taken for a command's orphans. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Like fork(), and remembers the child as a helper. */
pid_t helper_fork(void);

/* Kills and reaps a helper, unless it has been reaped already. */
void helper_end(pid_t pid);

bool helper_is(pid_t pid);

/* Call it for any child that has been reaped. Returns whether that was a helper. */
bool helper_forget(pid_t pid);

/* In a helper that does not exec: gives up the monitor's terminal, signal handlers and every
 * descriptor but `kept`, and sets a limit on memory. It ends with `parent`. */
void helper_detach(const char *name, pid_t parent, int kept);

/* As helper_end(), but a helper that is stuck in a file system is waited for only briefly. */
void helper_stop(pid_t pid);
