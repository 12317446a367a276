#include "model/pipeline.h"

/* Groups take turns at the counters. So each has at most four events, and as far as there is room
 * its own copy of what it is divided by. Intel's P cores use general counters too: those work in
 * guests, and can be read at every context switch. */
#define SECOND [4] =
#define MEMORY [PIPELINE_FIRST_MEMORY_EVENT] =

#define EVENT(name_, code_)                                                                        \
    { .name = (name_), .code = (code_) }
#define RARE(name_, code_)                                                                         \
    { .name = (name_), .code = (code_), .rare = true }
#define LISTED(name_, code_, sysfs_name_)                                                          \
    { .name = (name_), .code = (code_), .sysfs_name = (sysfs_name_) }

#define SHARES(retiring, speculation, frontend, backend, memory)                                   \
    { NULL, retiring, speculation, frontend, backend, memory }
#define THE_REST "1 - retiring - frontend - backend"

/* clang-format off */
#define FOUR_WIDE(recovery)                                                                        \
    EVENT("cycles", 0x3c), EVENT("retired", 0x02c2), EVENT("issued", 0x010e),                      \
    EVENT("recovery", recovery), SECOND EVENT("cycles2", 0x3c), EVENT("starved", 0x019c)
#define FOUR_WIDE_SHARES(memory)                                                                   \
    SHARES("retired / slots", "(issued - retired + 4 * recovery) / slots",                         \
           "starved / (4 * cycles2)", "1 - frontend - (issued + 4 * recovery) / slots", memory)

#define STALLS(stores)                                                                             \
    EVENT("two_ports", 0x04a6), MEMORY EVENT("loads", 0x140014a3), RARE("stores", stores),         \
    EVENT("stalls", 0x040004a3), EVENT("one_port", 0x02a6)
#define STALLS_SHARE                                                                               \
    "backend * (loads + stores) / (stalls + one_port + retiring * two_ports + stores)"

#define COVE                                                                                       \
    EVENT("offered", 0x01a4), EVENT("retired", 0x02c2), EVENT("starved", 0x019c),                  \
    EVENT("stalled", 0x02a4)
#define COVE_MEMORY MEMORY EVENT("offered3", 0x01a4), EVENT("waiting", 0x10a4)

#define MONT(retired, starved, stalled)                                                            \
    EVENT("cycles", 0x3c), EVENT("retired", retired), EVENT("starved", starved),                   \
    EVENT("stalled", stalled)
#define MONT_WASTE SECOND EVENT("cycles2", 0x3c), EVENT("wasted", 0x0073)
#define MONT_SHARES(speculation)                                                                   \
    SHARES("retired / slots", speculation, "starved / slots", "stalled / slots", NULL)

#define ZEN(width)                                                                                 \
    {EVENT("cycles", 0x76), EVENT("starved", 0x1000001a0), EVENT("stalled", 0x100001ea0),          \
     SECOND EVENT("cycles2", 0x76), EVENT("retired", 0xc1), EVENT("dispatched", 0x07aa),           \
     MEMORY EVENT("incomplete", 0x02d6), EVENT("loading", 0xa2d6)},                                \
    width " * cycles",                                                                             \
    SHARES("retired / (" width " * cycles2)", "(dispatched - retired) / (" width " * cycles2)",    \
           "starved / slots", "stalled / slots", "backend * loading / incomplete")

/* `flushes` is what a wrong guess costs the frontend, and `waits` the backend's cycles on memory. */
#define NEOVERSE(flushes, waits)                                                                   \
    {LISTED("cycles", 0x11, "cpu_cycles"), LISTED("starved", 0x3e, "stall_slot_frontend"),         \
     LISTED("stalled", 0x3d, "stall_slot_backend"), flushes,                                       \
     SECOND EVENT("cycles2", 0x11), LISTED("empty", 0x3f, "stall_slot"),                           \
     LISTED("retired", 0x3a, "op_retired"), LISTED("issued", 0x3b, "op_spec"),                     \
     MEMORY LISTED("stalls", 0x24, "stall_backend"), waits}
#define BY_MISSES                                                                                  \
    NEOVERSE(LISTED("missed", 0x10, "br_mis_pred"), LISTED("waits", 0x4005, "stall_backend_mem"))
#define BY_FLUSHES NEOVERSE(EVENT("flushed", 0x8162), EVENT("waits", 0x8164))
#define NEOVERSE_SHARES(used, refill, frontend, backend)                                           \
    SHARES("retired / issued * (" used ")",                                                        \
           "(issued - retired) / issued * (" used ") + " refill " / cycles", frontend, backend,    \
           "backend * waits / stalls")

const Pipeline pipeline_table[PIPELINE_COUNT] = {
    [PIPELINE_HASWELL] = {"Haswell", {FOUR_WIDE(0x0100030d)}, "4 * cycles",
        FOUR_WIDE_SHARES(NULL), CAVEAT_SIBLING},
    [PIPELINE_SKYLAKE] = {"Skylake", {FOUR_WIDE(0x010d), STALLS(0x40a6)}, "4 * cycles",
        FOUR_WIDE_SHARES(STALLS_SHARE), CAVEAT_SIBLING},
    [PIPELINE_ICE_LAKE] = {"Ice Lake",
        {COVE, SECOND EVENT("offered2", 0x01a4), RARE("dropped", 0x100d),
         RARE("clears", 0x0104010d), STALLS(0x020040a6)}, "offered",
        SHARES("retired / slots", THE_REST, "starved / slots - dropped / offered2",
               "stalled / slots + 5 * clears / offered2", STALLS_SHARE), CAVEAT_NONE},
    [PIPELINE_GOLDEN_COVE] = {"Golden Cove",
        {COVE, SECOND EVENT("offered2", 0x01a4), RARE("dropped", 0x10ad), COVE_MEMORY}, "offered",
        SHARES("retired / slots", THE_REST, "starved / slots - dropped / offered2",
               "stalled / slots", "waiting / offered3"), CAVEAT_NONE},
    [PIPELINE_LION_COVE] = {"Lion Cove", {COVE, COVE_MEMORY}, "offered",
        SHARES("retired / slots", THE_REST, "starved / slots", "stalled / slots",
               "waiting / offered3"), CAVEAT_NONE},

    [PIPELINE_GRACEMONT] = {"Gracemont", {MONT(0x00c2, 0x0071, 0x0074)}, "5 * cycles",
        MONT_SHARES(THE_REST), CAVEAT_NONE},
    [PIPELINE_CRESTMONT] = {"Crestmont", {MONT(0x0072, 0x0071, 0x0074), MONT_WASTE}, "6 * cycles",
        MONT_SHARES("wasted / (6 * cycles2)"), CAVEAT_NONE},
    [PIPELINE_SKYMONT] = {"Skymont", {MONT(0x02c2, 0x019c, 0x02a4), MONT_WASTE}, "8 * cycles",
        MONT_SHARES("wasted / (8 * cycles2)"), CAVEAT_NONE},

    [PIPELINE_ZEN_4] = {"Zen 4", ZEN("6"), CAVEAT_NONE},
    [PIPELINE_ZEN_5] = {"Zen 5", ZEN("8"), CAVEAT_NONE},

    [PIPELINE_NEOVERSE_V1] = {"Neoverse V1", BY_MISSES, "8 * cycles",
        NEOVERSE_SHARES("1 - empty / (8 * cycles2)", "4 * missed",
                        "starved / slots - 4 * missed / cycles", "stalled / slots"), CAVEAT_MEMORY},
    [PIPELINE_NEOVERSE_N2_EARLY] = {"Neoverse N2 before r0p3", BY_MISSES, "5 * cycles",
        NEOVERSE_SHARES("1 - (empty - cycles2) / (5 * cycles2)", "4 * missed",
                        "(starved - cycles) / slots - missed / cycles",
                        "stalled / slots - 3 * missed / cycles"), CAVEAT_MEMORY},
    [PIPELINE_NEOVERSE_N2] = {"Neoverse N2", BY_MISSES, "5 * cycles",
        NEOVERSE_SHARES("1 - empty / (5 * cycles2)", "4 * missed",
                        "starved / slots - missed / cycles",
                        "stalled / slots - 3 * missed / cycles"), CAVEAT_MEMORY},
    [PIPELINE_NEOVERSE_V2] = {"Neoverse V2", BY_MISSES, "8 * cycles",
        NEOVERSE_SHARES("1 - empty / (8 * cycles2)", "4 * missed",
                        "starved / slots - missed / cycles",
                        "stalled / slots - 3 * missed / cycles"), CAVEAT_MEMORY},
    [PIPELINE_NEOVERSE_N3] = {"Neoverse N3", BY_FLUSHES, "5 * cycles",
        NEOVERSE_SHARES("1 - empty / (5 * cycles2)", "flushed",
                        "starved / slots - flushed / cycles", "stalled / slots"), CAVEAT_NONE},
    [PIPELINE_NEOVERSE_V3] = {"Neoverse V3", BY_FLUSHES, "10 * cycles",
        NEOVERSE_SHARES("1 - empty / (10 * cycles2)", "flushed",
                        "starved / slots - flushed / cycles", "stalled / slots"), CAVEAT_NONE},
};
/* clang-format on */
