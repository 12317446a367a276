/* What the tracker asks the kernel about a process, besides its counts. */
#pragma once

#include "proc/procfs.h"

/* The process's CPU time now, in the unit of Task.cpu_seconds. Returns `otherwise` once the process
 * has been reaped. */
double process_status_cpu_seconds(pid_t pid, double otherwise);

typedef struct {
    /* Changes when the process's user or group does, or when it stops being dumpable. */
    uint32_t digest;
    bool closed; /* Its files in /proc belong to root, as after a setuid exec. */
} Credentials;

Credentials process_status_credentials(const Procfs *procfs, pid_t pid);
