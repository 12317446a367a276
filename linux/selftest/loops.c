#include "selftest/loops.h"

#include "platform/loop_child.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TLB_PAGES = 32768 }; /* Eight times what the largest TLB holds. */
enum { FAR_BYTES = 64 << 20 };

typedef const double Round[AMOUNT_COUNT];

static Round adds = {
    [AMOUNT_INSTRUCTIONS] = ADDS_INSTRUCTIONS, [AMOUNT_CYCLES] = ADDS_CHAIN, [AMOUNT_BRANCHES] = 1};
static Round coin = {[AMOUNT_INSTRUCTIONS] = COIN_INSTRUCTIONS,
                     [AMOUNT_BRANCHES] = 2,
                     [AMOUNT_MISPREDICTIONS] = 0.5};
static Round reads = {
    [AMOUNT_INSTRUCTIONS] = WALK_INSTRUCTIONS, [AMOUNT_BRANCHES] = 1, [AMOUNT_READS] = WALK_STEPS};
static Round writes = {
    [AMOUNT_INSTRUCTIONS] = WALK_INSTRUCTIONS, [AMOUNT_BRANCHES] = 1, [AMOUNT_WRITES] = WALK_STEPS};
static Round flushes = {[AMOUNT_INSTRUCTIONS] = 7, [AMOUNT_BRANCHES] = 1, [AMOUNT_READS] = 1};
static Round multiplies = {[AMOUNT_INSTRUCTIONS] = MULTIPLIES_CHAIN + 2, [AMOUNT_BRANCHES] = 1};
static Round jumps = {[AMOUNT_INSTRUCTIONS] = JUMPS + 2, [AMOUNT_BRANCHES] = JUMPS + 1};
static Round nops = {[AMOUNT_INSTRUCTIONS] = 2 * NOP_PAIRS + 2, [AMOUNT_BRANCHES] = 1};
static Round faults = {[AMOUNT_FAULTS] = 1};
static Round spin = {[AMOUNT_NANOSECONDS] = SPIN_NANOSECONDS};

/* clang-format off */
const LoopDefinition loop_table[LOOP_COUNT] = {
    [LOOP_ADDS]        = {"adds",        IN_ASSEMBLY(run_adds),       10000000, SET_ONE_PAGE, adds},
    /* Long enough for each of many multiplexed events to be scheduled, at 100 rotations a second. */
    [LOOP_LONG_ADDS]   = {"long-adds",   IN_ASSEMBLY(run_adds),       75000000, SET_ONE_PAGE, adds},
    [LOOP_COIN]        = {"coin",        IN_ASSEMBLY(run_coin),       2000000,  SET_ONE_PAGE, coin},
    [LOOP_L1_READS]    = {"l1-reads",    IN_ASSEMBLY(run_reads),      500000,   SET_IN_L1,    reads},
    [LOOP_L1_WRITES]   = {"l1-writes",   IN_ASSEMBLY(run_writes),     500000,   SET_IN_L1,    writes},
    [LOOP_SPILL_READS] = {"spill-reads", IN_ASSEMBLY(run_reads),      500000,   SET_PAST_L1,  reads},
    [LOOP_L2_READS]    = {"l2-reads",    IN_ASSEMBLY(run_reads),      500000,   SET_IN_L2,    reads},
    [LOOP_L2_WRITES]   = {"l2-writes",   IN_ASSEMBLY(run_writes),     500000,   SET_IN_L2,    writes},
    [LOOP_FAR_READS]   = {"far-reads",   IN_ASSEMBLY(run_reads),      150000,   SET_PAST_L2,  reads},
    [LOOP_FLUSHES]     = {"flushes",     IN_ASSEMBLY(run_flushes),    100000,   SET_ONE_PAGE, flushes},
    [LOOP_PAGES]       = {"pages",       IN_ASSEMBLY(run_reads),      150000,   SET_PAST_TLB, reads},
    [LOOP_FAULTS]      = {"faults",      run_faults,                  20000,    SET_ONE_PAGE, faults},
    [LOOP_SPIN]        = {"spin",        run_spin,                    100000,   SET_ONE_PAGE, spin},
    /* Long enough for each of a verdict's groups to be scheduled many times. */
    [LOOP_CHASE]       = {"chase",       IN_ASSEMBLY(run_reads),      1500000,  SET_PAST_L2,  reads},
    [LOOP_MULTIPLIES]  = {"multiplies",  IN_ASSEMBLY(run_multiplies),    12000000, SET_ONE_PAGE, multiplies},
    [LOOP_JUMPS]       = {"jumps",       IN_ASSEMBLY(run_jumps),      40000,    SET_ONE_PAGE, jumps},
    [LOOP_LONG_COIN]   = {"long-coin",   IN_ASSEMBLY(run_coin),       20000000, SET_ONE_PAGE, coin},
    [LOOP_NOPS]        = {"nops",        IN_ASSEMBLY(run_nops),       25000000, SET_ONE_PAGE, nops},
    /* Long enough for some dozens of timer samples. */
    [LOOP_NO_WAITS]    = {"no-waits",    IN_ASSEMBLY(run_reads),      8000000,  SET_IN_L1,    reads},
    [LOOP_WAITS]       = {"waits",       IN_ASSEMBLY(run_reads),      1000000,  SET_FAR_PAST_L2, reads},
};
/* clang-format on */

/* The size of a working set that is defined by the caches. 0 for any other. */
static size_t footprint(WorkingSet working_set, const CacheSizes *caches) {
    const size_t bytes[] = {
        /* So small that it stays there beside a sibling thread's data. */
        [SET_IN_L1] = caches->l1 / 16,
        [SET_PAST_L1] = 3 * caches->l1,
        /* As large as can be: Lion Cove has a level between the two that sysfs does not list. */
        [SET_IN_L2] = caches->l2 / 2 > 4 * caches->l1 ? caches->l2 / 2 : 4 * caches->l1,
        [SET_PAST_L2] = 4 * caches->l2,
        [SET_FAR_PAST_L2] = caches->l2 < FAR_BYTES / 8 ? FAR_BYTES : 8 * caches->l2,
        [SET_PAST_TLB] = 0,
    };
    return bytes[working_set];
}

/* The expected share of misses. Accesses are uniformly random, so neither the replacement policy
 * nor a prefetcher changes it. */
static double miss_share(size_t bytes, size_t cache) {
    return bytes > cache ? 1 - (double)cache / (double)bytes : 0;
}

LoopFacts loop_facts(LoopId id, const CacheSizes *caches) {
    const LoopDefinition *loop = &loop_table[id];
    LoopFacts facts = {.name = loop->name, .written = loop->code != NULL};
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        facts.amounts[i] = loop->round[i] * (double)loop->rounds;
    const double accesses = facts.amounts[AMOUNT_READS] + facts.amounts[AMOUNT_WRITES];
    const size_t bytes = footprint(loop->working_set, caches);
    facts.amounts[AMOUNT_ONE] = 1;
    facts.amounts[AMOUNT_L1_MISSES] = accesses * miss_share(bytes, caches->l1);
    facts.amounts[AMOUNT_L2_MISSES] = accesses * miss_share(bytes, caches->l2);
    return facts;
}

static LoopMemory lay_out(WorkingSet working_set, const CacheSizes *caches) {
    const size_t bytes = footprint(working_set, caches);
    if (bytes)
        return (LoopMemory){NULL, bytes / caches->line, caches->line};
    return (LoopMemory){NULL, working_set == SET_PAST_TLB ? TLB_PAGES : 1,
                        (uint64_t)sysconf(_SC_PAGESIZE)};
}

bool loop_map(const LoopDefinition *loop, const CacheSizes *caches, LoopMemory *area) {
    if (area->memory)
        munmap(area->memory, area->places * area->stride);
    *area = lay_out(loop->working_set, caches);
    const size_t bytes = area->places * area->stride;
    /* Pages that are only read all share one frame. They take no memory, and no CPU can cover
     * several with one entry of its TLB. */
    const bool shared_frame = loop->working_set == SET_PAST_TLB;
    void *memory = mmap(NULL, bytes, shared_frame ? PROT_READ : PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    area->memory = memory;
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    if (!shared_frame)
        memset(memory, 1, bytes);
    for (size_t offset = 0; offset < bytes; offset += area->stride)
        (void)((const volatile uint8_t *)memory)[offset];
    return true;
}
