/* What the BPF program for network bytes and its reader share. */
#pragma once

#include <stdint.h>

/* Each thread has totals of its own, so that no two CPUs add to the same value. */
typedef struct {
    uint64_t started; /* The process, in nanoseconds since boot. */
    uint32_t pid, tid;
} NetworkKey;

typedef struct {
    uint64_t received, sent;
    uint64_t splices; /* Reads by splice(), whose bytes are not in `received`. */
} NetworkTotals;

typedef struct {
    uint64_t splice_call; /* The system call's number, which the reader sets. */
    uint64_t lost;        /* Transfers that found no room in the map. */
} NetworkState;
