/* The self-test's loops: pieces of work whose counts are known by construction. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    LOOP_ADDS,
    LOOP_LONG_ADDS,
    LOOP_COIN,
    LOOP_L1_READS,
    LOOP_L1_WRITES,
    LOOP_SPILL_READS,
    LOOP_L2_READS,
    LOOP_L2_WRITES,
    LOOP_FAR_READS,
    LOOP_FLUSHES,
    LOOP_PAGES,
    LOOP_FAULTS,
    LOOP_SPIN,
    LOOP_CHASE,
    LOOP_MULTIPLIES,
    LOOP_JUMPS,
    LOOP_LONG_COIN,
    LOOP_NOPS,
    LOOP_NO_WAITS,
    LOOP_WAITS,
    LOOP_COUNT,
} LoopId;

/* What a loop does a known amount of. */
typedef enum {
    AMOUNT_ONE, /* 1 for every loop: the measure of a column that is a ratio. */
    AMOUNT_INSTRUCTIONS,
    AMOUNT_CYCLES,
    AMOUNT_BRANCHES,
    AMOUNT_MISPREDICTIONS,
    AMOUNT_READS,
    AMOUNT_WRITES,
    AMOUNT_L1_MISSES,
    AMOUNT_L2_MISSES,
    AMOUNT_FAULTS,
    AMOUNT_NANOSECONDS,
    AMOUNT_COUNT,
} Amount;

/* Bytes. */
typedef struct {
    size_t line, l1, l2;
} CacheSizes;

/* Where loops run. There is one for each type of core that this process may use. */
typedef struct {
    char pmu[64]; /* Empty if all cores are alike. */
    size_t core_type;
    int32_t cpu;
    CacheSizes caches;
    bool guessed; /* The kernel does not give both caches' sizes. */
} LoopSite;

typedef struct {
    const char *name;
    bool written; /* For this architecture. */
    double amounts[AMOUNT_COUNT];
} LoopFacts;

typedef enum {
    RUNNER_MAIN,
    RUNNER_OLD, /* A thread that is older than the counters. */
    RUNNER_NEW, /* One that starts and ends between two refreshes. */
} Runner;
