/* The user-space side of kernel/sched.bpf.c: its maps, and the requests that it answers. */
#pragma once

#include "bpf/module.h"
#include "counters/system/sched_maps.h"

typedef enum {
    SCHED_MAP_CPUS, /* A CpuState for each CPU, in shared memory. */
    SCHED_MAP_PERF_EVENTS,
    SCHED_MAP_THREAD_SUMS,
    SCHED_MAP_WAITS,
    SCHED_MAP_PROCESS_EVENTS,
    SCHED_MAP_STATUSES, /* STATUS_BATCH of TaskStatus, in shared memory. */
} SchedMapId;

/* Loads and attaches the program. An error gives the cause and the cure. */
BpfModule *sched_program_open(Error *error);

/* A descriptor of -1 empties the slot. Returns 0 or a negative errno value. */
int sched_program_set_event(BpfModule *program, size_t cpu, size_t slot, int descriptor);

/* Accounts for the thread that is running on the CPU, and switches the CPU to `side`. Returns a bit
 * for each SchedStat that the kernel lacks, or a negative errno value: -ENXIO if the CPU is
 * offline. */
int sched_program_flush(BpfModule *program, size_t cpu, uint32_t side);

/* Fills in the first `count` entries of SCHED_MAP_STATUSES. If it fails, they are not valid. */
void sched_program_read_statuses(BpfModule *program, uint32_t count);
