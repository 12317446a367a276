/* Learns from /proc/vmstat whether the kernel may have changed the memory of sleeping processes. */
#pragma once

#include "model/snapshot.h"
#include "proc/procfs.h"

/* The last reading. Zero-initialise it. */
typedef struct {
    bool valid;
    uint64_t reclaimed, swapped; /* Sums of counters. Only a change in them means anything. */
    uint64_t mapped_pages;
} MemoryActivity;

/* Returns the sources that may have changed since the last call. */
Sources memory_activity_poll(MemoryActivity *last, Procfs *procfs, const Memory *memory);
