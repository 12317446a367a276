/* What the shim and the workload agree on: how a workload fires each named count. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    /* Count i is a call of getpgid(COUNT_FIRST_PID + i). No process has such a PID. */
    COUNT_FIRST_PID = 0x7f000000,
    /* Without the tracepoint, count i is a write to the i-th 64-bit word from here. */
    COUNT_ADDRESS = 0x20000000,
    COUNT_BREAKPOINTS = 4,
    COUNT_KINDS = 15,
};

static const char *const count_names[COUNT_KINDS] = {
    "cycles",          "instructions",   "reads",         "read-misses",     "writes",
    "write-misses",    "branches",       "branch-misses", "cache-refs",      "cache-misses",
    "frontend-stalls", "backend-stalls", "l2-misses",     "llc-read-misses", "dtlb-read-misses",
};

/* -1 if there is no such count. */
static inline int count_find(const char *name) {
    for (int i = 0; i < COUNT_KINDS; i++)
        if (strcmp(name, count_names[i]) == 0)
            return i;
    return -1;
}
