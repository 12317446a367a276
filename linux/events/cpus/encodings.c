#include "events/cpus/encodings.h"

#include "base/alloc.h"

const BuiltinEvent builtin_table[EVENT_NAMED_COUNT] = {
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

/* clang-format off */
#define ROW(uarchs, event, kind, fit, meaning, code, name, ...) \
    {uarchs, EVENT_##event, ENCODING_##kind, FIT_##fit, meaning, code, name, {__VA_ARGS__}}
#define GENERIC(uarchs, event, fit, meaning) ROW(uarchs, event, GENERIC, fit, meaning, 0, NULL, NULL)
#define NONE(uarchs, event) ROW(uarchs, event, NONE, EXACT, NULL, 0, NULL, NULL)
#define RAW(uarchs, event, fit, code, name, meaning) \
    ROW(uarchs, event, RAW, fit, meaning, code, name, NULL)

/* An Arm PMU opens any code, and counts 0 for one that it lacks. Sysfs lists only its common events,
 * so each row names a common event whose presence shows that the row's code exists. */
#define ARM(uarchs, event, fit, code, name, sysfs_name, meaning) \
    ROW(uarchs, event, RAW, fit, meaning, code, name, sysfs_name)
#define ARM_COMMON(event, fit, code, name, meaning) \
    ARM(UARCH_ARM, event, fit, code, name, name, meaning)
/* One side of a ratio. It is used only if the PMU also has the other side. */
#define ARM_PAIRED(event, fit, code, name, other, meaning) \
    ROW(UARCH_ARM, event, RAW, fit, meaning, code, name, name, other)
/* clang-format on */

#define HASWELL_TO_ICE_LAKE (UARCH_HASWELL | UARCH_SKYLAKE | UARCH_ICE_LAKE)
#define SINCE_LION_COVE (UARCH_LION_COVE | UARCH_COYOTE_COVE)
#define SINCE_GOLDEN_COVE (UARCH_GOLDEN_COVE | SINCE_LION_COVE)
#define SINCE_CRESTMONT (UARCH_CRESTMONT | UARCH_SKYMONT | UARCH_DARKMONT)

/* A core uses the first matching row that opens. The generic event is tried first, unless a GENERIC
 * or NONE row matches. A NULL meaning stands for that of `builtin_table`. */
const Encoding encoding_table[] = {
    GENERIC(UARCH_INTEL, CACHE_REFS, EXACT, "last-level cache accesses"),
    GENERIC(UARCH_INTEL, CACHE_MISSES, EXACT, "last-level cache misses"),
    /* The kernel gives these a P core's codes, which mean something else on an E core. */
    NONE(UARCH_INTEL_MIXED, L1D_READ_MISSES),
    NONE(UARCH_INTEL_MIXED, LLC_READ_MISSES),
    NONE(UARCH_INTEL_MIXED, DTLB_READ_MISSES),

    /* Intel's P cores. The generic L1D reads are retired loads, so the misses must be too. */
    RAW(UARCH_HASWELL, L1D_READ_MISSES, EXACT, 0x08d1, "MEM_LOAD_UOPS_RETIRED.L1_MISS", NULL),
    RAW(UARCH_SKYLAKE | UARCH_ICE_LAKE | UARCH_GOLDEN_COVE | UARCH_LION_COVE, L1D_READ_MISSES,
        EXACT, 0x08d1, "MEM_LOAD_RETIRED.L1_MISS", NULL),
    RAW(UARCH_COYOTE_COVE, L1D_READ_MISSES, EXACT, 0x10d1, "MEM_LOAD_RETIRED.L1_MISS", NULL),
    GENERIC(UARCH_SANDY_BRIDGE | HASWELL_TO_ICE_LAKE, L1D_READ_MISSES, NEAR,
            "L1D fills, for stores and prefetches too"),
    GENERIC(SINCE_GOLDEN_COVE, L1D_READ_MISSES, NEAR, "L1D reads sent to L2, with prefetches"),
    GENERIC(UARCH_SANDY_BRIDGE, L1D_WRITE_MISSES, NEAR, "modified lines evicted from L1D"),
    RAW(HASWELL_TO_ICE_LAKE | UARCH_GOLDEN_COVE, L1D_WRITE_MISSES, NEAR, 0xe224, "L2_RQSTS.ALL_RFO",
        "L2 requests for ownership"),
    /* Intel lists no ALL_RFO for these, only its two halves. */
    RAW(SINCE_LION_COVE, L1D_WRITE_MISSES, NEAR, 0x6224, "L2_RQSTS.RFO_HIT.RFO_MISS",
        "L2 requests for ownership"),
    RAW(UARCH_HASWELL | UARCH_SKYLAKE | SINCE_GOLDEN_COVE, L2_MISSES, EXACT, 0x3f24,
        "L2_RQSTS.MISS", "requests that miss L2"),
    RAW(UARCH_SANDY_BRIDGE, L2_MISSES, NEAR, 0x07f1, "L2_LINES_IN.ANY", "lines filled into L2"),
    /* Intel has withdrawn L2_RQSTS.MISS for Ice Lake's servers. */
    RAW(UARCH_ICE_LAKE, L2_MISSES, NEAR, 0x1ff1, "L2_LINES_IN.ALL", "lines filled into L2"),
    /* Linux 6.12 picks the responses that count as a miss by Sapphire Rapids' mask. */
    RAW(UARCH_LION_COVE, LLC_READ_MISSES, EXACT, 0x20d1, "MEM_LOAD_RETIRED.L3_MISS", NULL),
    NONE(UARCH_LION_COVE, LLC_READ_MISSES),

    /* Intel's E cores. */
    RAW(UARCH_SILVERMONT, L1D_READS, EXACT, 0x4004, "MEM_UOPS_RETIRED.ALL_LOADS", NULL),
    RAW(UARCH_SILVERMONT, L1D_WRITES, EXACT, 0x8004, "MEM_UOPS_RETIRED.ALL_STORES", NULL),
    RAW(UARCH_GOLDMONT | UARCH_GRACEMONT, L1D_READ_MISSES, EXACT, 0x08d1,
        "MEM_LOAD_UOPS_RETIRED.L1_MISS", NULL),
    RAW(SINCE_CRESTMONT, L1D_READ_MISSES, EXACT, 0x40d1, "MEM_LOAD_UOPS_RETIRED.L1_MISS", NULL),
    RAW(UARCH_DARKMONT, L1D_WRITE_MISSES, NEAR, 0xc224, "L2_REQUEST.DEMAND_RFO",
        "L2 requests for ownership"),
    RAW(UARCH_SILVERMONT, L2_MISSES, NEAR, 0x0404, "MEM_UOPS_RETIRED.L2_MISS_LOADS",
        "loads that miss L2"),
    RAW(UARCH_GOLDMONT, L2_MISSES, NEAR, 0x10d1, "MEM_LOAD_UOPS_RETIRED.L2_MISS",
        "loads that miss L2"),
    RAW(UARCH_GRACEMONT | UARCH_CRESTMONT | UARCH_SKYMONT, L2_MISSES, EXACT, 0x0124,
        "L2_REQUEST.MISS", "requests that miss L2"),
    /* Its L2_REQUEST.MISS needs a second unit mask, which a kernel may drop in silence. */
    RAW(UARCH_DARKMONT, L2_MISSES, NEAR, 0x80d1, "MEM_LOAD_UOPS_RETIRED.L2_MISS",
        "loads that miss L2"),
    /* Linux 6.12 gives these Tremont's mask of responses, which is narrower than Intel's. */
    GENERIC(SINCE_CRESTMONT, LLC_READ_MISSES, NEAR, "some of the reads that miss the last cache"),

    /* The generic L1D reads of AMD and Arm include the writes, so raw events go first. */
    RAW(UARCH_ZEN, L1D_READS, NEAR, 0x0129, "LS_DISPATCH.LD_DISPATCH",
        "loads dispatched, speculative ones too"),
    RAW(UARCH_ZEN, L1D_READ_MISSES, NEAR, 0x8060, "REQUESTS_TO_L2_GROUP1.RD_BLK_L",
        "L1D reads sent to L2, with prefetches"),
    RAW(UARCH_ZEN, L1D_WRITES, NEAR, 0x0229, "LS_DISPATCH.STORE_DISPATCH",
        "stores dispatched, speculative ones too"),
    RAW(UARCH_ZEN, L1D_WRITE_MISSES, NEAR, 0x4060, "REQUESTS_TO_L2_GROUP1.RD_BLK_X",
        "L1D requests to L2 for a line to write"),
    RAW(UARCH_ZEN, L2_MISSES, EXACT, 0x0964,
        "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS.LS_RD_BLK_C.IC_FILL_MISS",
        "L1 requests that miss L2"),
    /* Before Linux 6.9 the generic stall events keep Zen 1's codes, which later cores lack. */
    RAW(UARCH_AFTER_ZEN_1, FRONTEND_STALLS, EXACT, 0x00a9, "UOPS_QUEUE_EMPTY", NULL),
    NONE(UARCH_AFTER_ZEN_1, FRONTEND_STALLS),
    NONE(UARCH_AFTER_ZEN_1, BACKEND_STALLS),
    GENERIC(UARCH_AMD, CACHE_REFS, EXACT, "L2 cache accesses"),
    GENERIC(UARCH_AMD, CACHE_MISSES, EXACT, "L2 cache misses"),
    GENERIC(UARCH_AMD, LLC_READ_MISSES, NEAR, "L2 cache misses, with stores"),

    ARM(UARCH_ARM_ACCESSES, L1D_READS, EXACT, 0x40, "l1d_cache_rd", "l1d_cache", NULL),
    ARM(UARCH_ARM_ACCESSES, L1D_WRITES, EXACT, 0x41, "l1d_cache_wr", "l1d_cache", NULL),
    ARM(UARCH_ARM_READ_REFILLS, L1D_READ_MISSES, EXACT, 0x42, "l1d_cache_refill_rd",
        "l1d_cache_refill", NULL),
    ARM(UARCH_ARM_WRITE_REFILLS, L1D_WRITE_MISSES, EXACT, 0x43, "l1d_cache_refill_wr",
        "l1d_cache_refill", NULL),
    /* Arm says that on N3 this counts the same as 0x42 would. */
    ARM(UARCH_NEOVERSE_N3, L1D_READ_MISSES, EXACT, 0x39, "l1d_cache_lmiss_rd", "l1d_cache_lmiss_rd",
        NULL),
    ARM(UARCH_ARM_ACCESSES, L1D_READ_MISSES, NEAR, 0x39, "l1d_cache_lmiss_rd", "l1d_cache_lmiss_rd",
        "L1D read misses of long latency"),
    /* The generic events would divide speculative misses by retired branches. */
    ARM_PAIRED(BRANCHES, EXACT, 0x21, "br_retired", "br_mis_pred_retired", NULL),
    ARM_PAIRED(BRANCH_MISSES, EXACT, 0x22, "br_mis_pred_retired", "br_retired", NULL),
    ARM_PAIRED(BRANCHES, NEAR, 0x12, "br_pred", "br_mis_pred", "branches, speculative ones too"),
    ARM_COMMON(BRANCH_MISSES, NEAR, 0x10, "br_mis_pred", "mispredictions, speculative ones too"),
    ARM_COMMON(BRANCHES, EXACT, 0x21, "br_retired", NULL),
    NONE(UARCH_ARM, BRANCHES),
    NONE(UARCH_ARM, BRANCH_MISSES),
    GENERIC(UARCH_ARM, CACHE_REFS, EXACT, "L1 data cache accesses"),
    GENERIC(UARCH_ARM, CACHE_MISSES, EXACT, "L1 data cache misses"),

    GENERIC(UARCH_AMD | UARCH_ARM, L1D_READS, NEAR, "L1D accesses, with stores"),
    GENERIC(UARCH_AMD | UARCH_ARM, L1D_READ_MISSES, NEAR, "L1D misses, with stores"),
    GENERIC(UARCH_AMD | UARCH_ARM, DTLB_READ_MISSES, NEAR, "data TLB misses, with stores"),

    ARM_COMMON(L2_MISSES, EXACT, 0x17, "l2d_cache_refill", "L2 cache refills"),
    /* Before Linux 6.6 a generic event cannot be aimed at one PMU of a big.LITTLE machine. */
    ARM_COMMON(CYCLES, EXACT, 0x11, "cpu_cycles", NULL),
    ARM_COMMON(INSTRUCTIONS, EXACT, 0x08, "inst_retired", NULL),
    ARM_COMMON(L1D_READS, NEAR, 0x04, "l1d_cache", "L1D accesses, with stores"),
    ARM_COMMON(L1D_READ_MISSES, NEAR, 0x03, "l1d_cache_refill", "L1D misses, with stores"),
    ARM_COMMON(CACHE_REFS, EXACT, 0x04, "l1d_cache", "L1 data cache accesses"),
    ARM_COMMON(CACHE_MISSES, EXACT, 0x03, "l1d_cache_refill", "L1 data cache misses"),
    ARM_COMMON(FRONTEND_STALLS, EXACT, 0x23, "stall_frontend", NULL),
    ARM_COMMON(BACKEND_STALLS, EXACT, 0x24, "stall_backend", NULL),
    ARM_COMMON(LLC_READ_MISSES, EXACT, 0x37, "ll_cache_miss_rd", NULL),
    ARM_COMMON(DTLB_READ_MISSES, NEAR, 0x05, "l1d_tlb_refill", "data TLB misses, with stores"),

    /* The names are those of Linux's apple_m1_cpu_pmu.c. */
    RAW(UARCH_APPLE, CYCLES, EXACT, 0x02, "CORE_ACTIVE_CYCLE", NULL),
    RAW(UARCH_APPLE, INSTRUCTIONS, EXACT, 0x8c, "INST_ALL", NULL),
    RAW(UARCH_APPLE, L1D_READS, NEAR, 0xa6, "LD_UNIT_UOP", "loads, speculative ones too"),
    RAW(UARCH_APPLE, L1D_READ_MISSES, NEAR, 0xa3, "L1D_CACHE_MISS_LD",
        "loads that miss L1D, speculative ones too"),
    RAW(UARCH_APPLE, L1D_WRITES, NEAR, 0xa7, "ST_UNIT_UOP", "stores, speculative ones too"),
    RAW(UARCH_APPLE, L1D_WRITE_MISSES, NEAR, 0xa2, "L1D_CACHE_MISS_ST",
        "stores that miss L1D, speculative ones too"),
    RAW(UARCH_APPLE, BRANCHES, EXACT, 0x8d, "INST_BRANCH", NULL),
    RAW(UARCH_APPLE, BRANCH_MISSES, EXACT, 0xcb, "BRANCH_MISPRED_NONSPEC", NULL),
};

const size_t encoding_count = LENGTH(encoding_table);

static bool fits(const Encoding *encoding, Uarchs uarchs, EventId event) {
    return encoding->event == event && (encoding->uarchs & uarchs);
}

size_t encodings_for(Uarchs uarchs, EventId event, Encoding out[ENCODINGS_MAX]) {
    bool generic_first = builtin_table[event].generic != NULL;
    for (size_t i = 0; i < encoding_count; i++)
        if (fits(&encoding_table[i], uarchs, event) && encoding_table[i].kind != ENCODING_RAW)
            generic_first = false;

    size_t count = 0;
    if (generic_first)
        out[count++] = (Encoding){.event = event, .kind = ENCODING_GENERIC, .fit = FIT_EXACT};
    for (size_t i = 0; i < encoding_count && count < ENCODINGS_MAX; i++)
        if (fits(&encoding_table[i], uarchs, event) && encoding_table[i].kind != ENCODING_NONE)
            out[count++] = encoding_table[i];
    for (size_t i = 0; i < count; i++)
        if (!out[i].meaning)
            out[i].meaning = builtin_table[event].meaning;
    return count;
}
