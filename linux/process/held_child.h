/* A command's process before its exec. It waits for one byte on a socket, sends an ExecStart, and
 * executes the command. If that fails, it sends the errno. */
#pragma once

#include "model/usage.h"

#include <sys/resource.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

typedef struct {
    double time;                 /* On the steady clock. */
    double used[ACTIVITY_COUNT]; /* So far, which does not belong to the command. */
} ExecStart;

/* Unless `output` is -1, the command writes to that, and has no input. */
_Noreturn void held_child_run(char *const *arguments, int channel, int output);

/* Adds the kernel's accounts to amounts that are indexed by ActivityId. */
void rusage_add(double amounts[ACTIVITY_COUNT], const struct rusage *usage);

/* The seconds that one thread has run, and has waited for a CPU. */
typedef struct {
    double run, wait;
} SchedulerTimes;

/* Reads a `schedstat` file. It fails on a kernel that keeps no such times. */
bool scheduler_times_read(const char *path, SchedulerTimes *times);
