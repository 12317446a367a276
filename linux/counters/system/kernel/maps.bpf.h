/* The maps that the parts of sched.bpf.c share. */
#pragma once

#include "bpf/helpers.bpf.h"
#include "counters/system/sched_maps.h"

GROWING_MAP(thread_sums, SIDES, ThreadKey, ThreadSums);
GROWING_MAP(waits, SIDES, WaitKey, TimeSlice);
GROWING_MAP(process_events, 1, ProcessEventKey, ProcessEvent);

/* By CPU. User space maps it into its memory. */
struct {
    __uint(type, MAP_ARRAY);
    __uint(map_flags, MAP_CAN_BE_MAPPED);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(CpuState));
} cpus SEC(".maps");

static const ThreadSums no_sums;

static __always_inline CpuState *this_cpu(void) {
    const uint32_t cpu = bpf_get_smp_processor_id();
    return bpf_map_lookup_elem(&cpus, &cpu);
}
