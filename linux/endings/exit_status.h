/* The ways to learn a process's exit status without BPF. A status is as wait() gives it. */
#pragma once

#include "proc/procfs.h"

/* The status of a zombie. Returns 0 or a negative errno value. */
int exit_status_of_zombie(Procfs *procfs, pid_t pid, int32_t *status);

/* The status of a process that was alive when `pidfd` was opened. It needs Linux 6.15. */
bool exit_status_of_pidfd(int pidfd, int32_t *status);

/* Whether this kernel keeps the status for a pidfd. */
bool exit_status_has_pidfd(void);

/* A thread's exit, as the kernel's process connector reports it. */
typedef struct {
    pid_t pid, tid;
    int32_t status;
    double at; /* On the steady clock. */
} ThreadExit;

/* Returns a socket that receives every thread's exit, or a negative errno value. It needs the first
 * PID and network namespaces, and on many kernels CAP_NET_ADMIN. */
int exit_connector_open(void);

/* Returns 1 for an exit, 0 if there is no more, and -ENOBUFS if some were lost. */
int exit_connector_next(int connector, ThreadExit *found);
