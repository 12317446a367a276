/* Turns the BPF program's exec and exit events into the ExitRecords of a SchedReport. No I/O. */
#pragma once

#include "bpf/module.h"
#include "counters/system/sched_maps.h"
#include "proc/sched_report.h"

/* How long a record is kept. A process's last counts can arrive a refresh after its exit event. */
enum { EXIT_RECORD_REFRESHES = 3 };

/* Call it once a refresh, with the entries of the map `process_events`. It drops old records. */
void exit_records_read(Map *records, BpfBatch batch, uint64_t tick_nanoseconds);

void exit_records_free(Map *records);
