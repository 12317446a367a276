/* Tells from /proc/cpuinfo which design of core a PMU belongs to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Designs that share event codes. A core has every bit that is true of it. */
typedef enum {
    DESIGN_INTEL = 1 << 0,
    DESIGN_SANDY_BRIDGE = 1 << 1, /* And Ivy Bridge. */
    DESIGN_HASWELL = 1 << 2,      /* To Comet Lake. */
    DESIGN_ICE_LAKE = 1 << 3,     /* To Rocket Lake. */
    DESIGN_GOLDEN_COVE = 1 << 4,  /* To Redwood Cove. */
    DESIGN_CRESTMONT = 1 << 5,    /* Meteor Lake's efficiency cores. */
    DESIGN_AMD = 1 << 6,
    DESIGN_ZEN = 1 << 7,         /* Zen 1 to 5. */
    DESIGN_AFTER_ZEN_1 = 1 << 8, /* Zen 2 to 5. */
    DESIGN_ARM = 1 << 9,         /* Any PMUv3. */
    DESIGN_ARM_SPLIT = 1 << 10,  /* Counts L1D reads and writes apart, as events 0x40 to 0x43. */
} Design;

typedef uint32_t Designs; /* A set of Design. */

/* `cpus` is the PMU's list of CPUs. On x86 the first record of `cpuinfo` is enough. */
Designs cpu_model_designs(const char *cpuinfo, const char *pmu, const char *cpus);

/* The name of the first CPU, with the numbers that identify it. */
void cpu_model_describe(const char *cpuinfo, char *out, size_t size);

/* Only x86 says so. */
bool cpu_model_is_virtual(const char *cpuinfo);
