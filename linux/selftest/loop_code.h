/* The code of the self-test's loops. Loops whose instructions are counted are in assembly, so that
 * no compiler or sanitizer can change them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) && defined(__LP64__) || defined(__aarch64__)
#define IN_ASSEMBLY(code) code
#define HAS_ASSEMBLY 1
#else
#define IN_ASSEMBLY(code) NULL
#define HAS_ASSEMBLY 0
#endif

/* The contents of one round. Every round ends with a decrement and a branch. */
enum {
    ADDS_CHAIN = 18,
    ADDS_INSTRUCTIONS = ADDS_CHAIN + 2,
    COIN_SKIPPED = 8,
    COIN_INSTRUCTIONS = 4 + COIN_SKIPPED / 2 + 2, /* On average. */
    WALK_STEPS = 4, /* More than one, so that branches cannot pass for reads. */
    WALK_INSTRUCTIONS = 8 * WALK_STEPS + 2,
    MULTIPLIES_CHAIN = 8,
    JUMPS = 2048, /* Each to a line of its own: twice what any L1I holds. */
    NOP_PAIRS = 32,
    SPIN_NANOSECONDS = 1000,
};

/* The memory that a loop accesses: `places` locations, `stride` bytes apart. */
typedef struct {
    uint8_t *memory;
    uint64_t places, stride;
} LoopMemory;

/* `rounds` is at least 1. */
typedef void LoopCode(const LoopMemory *area, uint64_t rounds);

LoopCode run_adds, run_coin, run_reads, run_writes, run_flushes; /* In assembly. */
LoopCode run_multiplies, run_jumps, run_nops;                    /* These too. */
LoopCode run_faults, run_spin;
