#include "events/recipes.h"

#include "base/alloc.h"

const Builtin builtin_table[EVENT_BUILTIN_COUNT] = {
    [EVENT_CYCLES] = {"CYCLES", "cycles", "core clock cycles"},
    [EVENT_INSTRUCTIONS] = {"INSTRUCTIONS", "instructions", "instructions retired"},
    [EVENT_L1D_READS] = {"L1D_READS", "L1-dcache-loads", "L1 data cache reads"},
    [EVENT_L1D_READ_MISSES] = {"L1D_READ_MISSES", "L1-dcache-load-misses",
                               "L1 data cache read misses"},
    [EVENT_L1D_WRITES] = {"L1D_WRITES", "L1-dcache-stores", "L1 data cache writes"},
    [EVENT_L1D_WRITE_MISSES] = {"L1D_WRITE_MISSES", "L1-dcache-store-misses",
                                "L1 data cache write misses"},
    [EVENT_BRANCHES] = {"BRANCHES", "branches", "branch instructions"},
    [EVENT_BRANCH_MISSES] = {"BRANCH_MISSES", "branch-misses", "mispredicted branches"},
    [EVENT_CACHE_REFS] = {"CACHE_REFS", "cache-references",
                          "accesses to a cache that the kernel picks"},
    [EVENT_CACHE_MISSES] = {"CACHE_MISSES", "cache-misses",
                            "misses in a cache that the kernel picks"},
    [EVENT_FRONTEND_STALLS] = {"FRONTEND_STALLS", "stalled-cycles-frontend",
                               "cycles stalled for want of instructions"},
    [EVENT_BACKEND_STALLS] = {"BACKEND_STALLS", "stalled-cycles-backend",
                              "cycles stalled for want of data or units"},
    [EVENT_L2_MISSES] = {"L2_MISSES", NULL, "L2 cache misses"},
    [EVENT_LLC_READ_MISSES] = {"LLC_READ_MISSES", "LLC-load-misses",
                               "last-level cache read misses"},
    [EVENT_DTLB_READ_MISSES] = {"DTLB_READ_MISSES", "dTLB-load-misses", "data TLB read misses"},
};

#define GENERIC(designs, event, fit, meaning)                                                      \
    { designs, EVENT_##event, WAY_GENERIC, FIT_##fit, meaning, 0, NULL, NULL }
#define RAW(designs, event, fit, code, name, meaning)                                              \
    { designs, EVENT_##event, WAY_RAW, FIT_##fit, meaning, code, name, NULL }
/* An Arm PMU opens any code, and counts 0 for one that it lacks. Sysfs lists the common events
 * that it has, and one of those vouches for each of the others. */
#define ARM(designs, event, fit, code, name, witness, meaning)                                     \
    { designs, EVENT_##event, WAY_RAW, FIT_##fit, meaning, code, name, witness }
#define ARM_COMMON(event, fit, code, name, meaning)                                                \
    ARM(DESIGN_ARM, event, fit, code, name, name, meaning)

enum {
    BEFORE_GOLDEN_COVE = DESIGN_SANDY_BRIDGE | DESIGN_HASWELL | DESIGN_ICE_LAKE,
    SINCE_HASWELL = DESIGN_HASWELL | DESIGN_ICE_LAKE | DESIGN_GOLDEN_COVE,
};

/* A core takes the first row that fits it and opens. The generic event goes before all rows unless
 * one of them places it. A NULL meaning is that of `builtin_table`. */
const Recipe recipe_table[] = {
    GENERIC(DESIGN_INTEL, CACHE_REFS, EXACT, "last-level cache accesses"),
    GENERIC(DESIGN_INTEL, CACHE_MISSES, EXACT, "last-level cache misses"),
    GENERIC(BEFORE_GOLDEN_COVE, L1D_READ_MISSES, NEAR, "L1D fills, for stores and prefetches too"),
    GENERIC(DESIGN_SANDY_BRIDGE, L1D_WRITE_MISSES, NEAR, "modified lines evicted from L1D"),
    RAW(SINCE_HASWELL, L1D_WRITE_MISSES, NEAR, 0xe224, "L2_RQSTS.ALL_RFO",
        "L2 requests for ownership"),
    RAW(DESIGN_HASWELL | DESIGN_GOLDEN_COVE, L2_MISSES, EXACT, 0x3f24, "L2_RQSTS.MISS",
        "requests that miss L2"),
    RAW(DESIGN_SANDY_BRIDGE, L2_MISSES, NEAR, 0x07f1, "L2_LINES_IN.ANY", "lines filled into L2"),
    /* Intel has withdrawn L2_RQSTS.MISS for Ice Lake. */
    RAW(DESIGN_ICE_LAKE, L2_MISSES, NEAR, 0x1ff1, "L2_LINES_IN.ALL", "lines filled into L2"),
    RAW(DESIGN_CRESTMONT, L1D_READ_MISSES, EXACT, 0x40d1, "MEM_LOAD_UOPS_RETIRED.L1_MISS", NULL),
    RAW(DESIGN_CRESTMONT, L2_MISSES, NEAR, 0x80d1, "MEM_LOAD_UOPS_RETIRED.L2_MISS", "loads only"),

    /* The generic L1D reads of AMD and Arm include the writes, so raw events go first. */
    RAW(DESIGN_ZEN, L1D_READS, NEAR, 0x0129, "LS_DISPATCH.LD_DISPATCH",
        "loads dispatched, speculative ones too"),
    RAW(DESIGN_ZEN, L1D_READ_MISSES, NEAR, 0x8060, "REQUESTS_TO_L2_GROUP1.RD_BLK_L",
        "L1D reads sent to L2, with prefetches"),
    RAW(DESIGN_ZEN, L1D_WRITES, NEAR, 0x0229, "LS_DISPATCH.STORE_DISPATCH",
        "stores dispatched, speculative ones too"),
    RAW(DESIGN_ZEN, L1D_WRITE_MISSES, NEAR, 0x4060, "REQUESTS_TO_L2_GROUP1.RD_BLK_X",
        "L1D requests to L2 for a line to write"),
    RAW(DESIGN_ZEN, L2_MISSES, EXACT, 0x0964,
        "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS.LS_RD_BLK_C.IC_FILL_MISS",
        "L1 requests that miss L2"),
    /* Before Linux 6.9 the generic stall events keep Zen 1's codes, which later cores lack. */
    RAW(DESIGN_AFTER_ZEN_1, FRONTEND_STALLS, EXACT, 0x00a9, "UOPS_QUEUE_EMPTY", NULL),
    {DESIGN_AFTER_ZEN_1, EVENT_FRONTEND_STALLS, WAY_NONE, FIT_EXACT, NULL, 0, NULL, NULL},
    {DESIGN_AFTER_ZEN_1, EVENT_BACKEND_STALLS, WAY_NONE, FIT_EXACT, NULL, 0, NULL, NULL},
    GENERIC(DESIGN_AMD, CACHE_REFS, EXACT, "L2 cache accesses"),
    GENERIC(DESIGN_AMD, CACHE_MISSES, EXACT, "L2 cache misses"),
    GENERIC(DESIGN_AMD, LLC_READ_MISSES, NEAR, "L2 cache misses, with stores"),

    ARM(DESIGN_ARM_SPLIT, L1D_READS, EXACT, 0x40, "l1d_cache_rd", "l1d_cache", NULL),
    ARM(DESIGN_ARM_SPLIT, L1D_WRITES, EXACT, 0x41, "l1d_cache_wr", "l1d_cache", NULL),
    ARM(DESIGN_ARM_SPLIT, L1D_READ_MISSES, EXACT, 0x42, "l1d_cache_refill_rd", "l1d_cache_refill",
        NULL),
    ARM(DESIGN_ARM_SPLIT, L1D_WRITE_MISSES, EXACT, 0x43, "l1d_cache_refill_wr", "l1d_cache_refill",
        NULL),
    GENERIC(DESIGN_ARM, CACHE_REFS, EXACT, "L1 data cache accesses"),
    GENERIC(DESIGN_ARM, CACHE_MISSES, EXACT, "L1 data cache misses"),

    GENERIC(DESIGN_AMD | DESIGN_ARM, L1D_READS, NEAR, "L1D accesses, with stores"),
    GENERIC(DESIGN_AMD | DESIGN_ARM, L1D_READ_MISSES, NEAR, "L1D misses, with stores"),
    GENERIC(DESIGN_AMD | DESIGN_ARM, DTLB_READ_MISSES, NEAR, "data TLB misses, with stores"),

    ARM_COMMON(L2_MISSES, EXACT, 0x17, "l2d_cache_refill", "L2 cache refills"),
    /* Before Linux 6.6 a generic event cannot be aimed at one PMU of a big.LITTLE machine. */
    ARM_COMMON(CYCLES, EXACT, 0x11, "cpu_cycles", NULL),
    ARM_COMMON(INSTRUCTIONS, EXACT, 0x08, "inst_retired", NULL),
    ARM_COMMON(L1D_READS, NEAR, 0x04, "l1d_cache", "L1D accesses, with stores"),
    ARM_COMMON(L1D_READ_MISSES, NEAR, 0x03, "l1d_cache_refill", "L1D misses, with stores"),
    ARM_COMMON(BRANCHES, EXACT, 0x21, "br_retired", NULL),
    ARM_COMMON(BRANCH_MISSES, EXACT, 0x10, "br_mis_pred", NULL),
    ARM_COMMON(CACHE_REFS, EXACT, 0x04, "l1d_cache", "L1 data cache accesses"),
    ARM_COMMON(CACHE_MISSES, EXACT, 0x03, "l1d_cache_refill", "L1 data cache misses"),
    ARM_COMMON(FRONTEND_STALLS, EXACT, 0x23, "stall_frontend", NULL),
    ARM_COMMON(BACKEND_STALLS, EXACT, 0x24, "stall_backend", NULL),
    ARM_COMMON(LLC_READ_MISSES, EXACT, 0x37, "ll_cache_miss_rd", NULL),
    ARM_COMMON(DTLB_READ_MISSES, NEAR, 0x05, "l1d_tlb_refill", "data TLB misses, with stores"),
};

const size_t recipe_count = LENGTH(recipe_table);

static bool fits(const Recipe *recipe, Designs designs, EventId event) {
    return recipe->event == event && (recipe->designs & designs);
}

size_t recipes_for(Designs designs, EventId event, Recipe out[RECIPES_MAX]) {
    bool generic_first = builtin_table[event].generic != NULL;
    for (size_t i = 0; i < recipe_count; i++)
        if (fits(&recipe_table[i], designs, event) && recipe_table[i].way != WAY_RAW)
            generic_first = false;

    size_t count = 0;
    if (generic_first)
        out[count++] = (Recipe){.event = event, .way = WAY_GENERIC, .fit = FIT_EXACT};
    for (size_t i = 0; i < recipe_count && count < RECIPES_MAX; i++)
        if (fits(&recipe_table[i], designs, event) && recipe_table[i].way != WAY_NONE)
            out[count++] = recipe_table[i];
    for (size_t i = 0; i < count; i++)
        if (!out[i].meaning)
            out[i].meaning = builtin_table[event].meaning;
    return count;
}
