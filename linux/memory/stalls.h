/* What the samples of one process say of its waits for memory. Nothing here does any I/O.
 *
 * What is learnt of an instruction is kept across intervals, but not across processes: two that run
 * the same program can have data of very different sizes. */
#pragma once

#include "base/map.h"
#include "memory/access.h"
#include "model/reach.h"

/* Of some samples, how many waited for memory and how many could not be judged. */
typedef struct {
    double samples, waited, unjudged;
} StallCounts;

typedef struct StallSample StallSample;

/* Set `cache_bytes`, and zero the rest. */
typedef struct {
    uint64_t cache_bytes;
    Map sites;           /* By sampled address. */
    size_t site_count;   /* Those that access memory. The others take almost no room. */
    AddressHistory rare; /* Of the instructions that have had few samples. */
    /* The last few samples of earlier intervals, and then an even choice of this interval's. */
    StallSample *samples;
    size_t count, capacity;
    size_t earlier; /* How many of them are from earlier intervals. */
    size_t taken;   /* In this interval, whether or not they were kept. */
    size_t settled; /* The samples before this one have been judged at least once. */
} Stalls;

/* Whether stalls_learn() should be called for a sampled address. */
bool stalls_lacks_code(const Stalls *stalls, uint64_t address);
void stalls_learn(Stalls *stalls, uint64_t address, const MemoryAccess *access);

/* A sample whose code is not known counts as one that cannot be judged. */
void stalls_add(Stalls *stalls, int32_t tid, uint64_t address, Bytes registers);
/* Judges the samples that have been added, by what is known now. */
void stalls_judge(Stalls *stalls);

/* The judged samples of this interval, of one thread or, for 0, of all. If those are few, the last
 * ones of earlier intervals are counted too. */
StallCounts stalls_count(const Stalls *stalls, int32_t tid);
void stalls_end_interval(Stalls *stalls);

/* Forgets the instructions that have not been sampled since the call before, and has the others
 * read again, since a JIT compiler reuses its addresses. */
void stalls_age(Stalls *stalls);
void stalls_free(Stalls *stalls);
