/* Gives the processes of a SchedReport their ProcessStatus, which saves the scanner from reading
 * /proc for a process that merely ran. kernel/task_status.bpf.h is the other half. */
#pragma once

#include "counters/system/deltas.h"

typedef struct {
    uint64_t page_bytes, tick_nanoseconds;
} KernelUnits;

/* Returns false where only /proc can describe the process. No I/O. */
bool task_status_convert(const TaskStatus *raw, KernelUnits units, ProcessStatus *status);

/* Sets `status` of each process that lives on, and that the BPF program can describe. */
void task_status_read(BpfModule *program, Deltas *deltas, KernelUnits units);
