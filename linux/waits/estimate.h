/* Estimates a process's sleeps without BPF, from one look at what its threads are in. */
#pragma once

#include "proc/procfs.h"
#include "waits/sleeps.h"

/* Adds the sleeps, which have no wakers. Returns why /proc does not say; empty if it does.
 * `lived` is the share of the interval for which the process has existed. */
Notes estimate_sleeps(Procfs *procfs, const Task *process, double lived, SleepList *sleeps);

/* A thread that sleeps in a system call, as /proc/PID/task/TID/syscall has it. */
typedef struct {
    uint16_t number;
    uint64_t arguments[4];
} BlockedCall;

/* Returns 0, -EAGAIN for a thread that is in no call, or another negative errno value. */
int blocked_call_read(Procfs *procfs, pid_t pid, pid_t tid, BlockedCall *call);
