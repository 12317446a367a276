/* The microarchitectures ("uarchs") that share event codes. A core has every bit that applies to
 * it. */
#pragma once

#include <stdint.h>

/* An enum would hold too few bits. */
typedef uint64_t Uarchs;

#define UARCH_BIT(number) ((Uarchs)1 << (number))

#define UARCH_INTEL UARCH_BIT(0)
#define UARCH_INTEL_MIXED UARCH_BIT(1)  /* One PMU whose CPUs may be P cores or E cores. */
#define UARCH_SANDY_BRIDGE UARCH_BIT(2) /* And Ivy Bridge. */
#define UARCH_HASWELL UARCH_BIT(3)      /* And Broadwell. */
#define UARCH_SKYLAKE UARCH_BIT(4)      /* To Comet Lake. */
#define UARCH_ICE_LAKE UARCH_BIT(5)     /* To Rocket Lake. */
#define UARCH_GOLDEN_COVE UARCH_BIT(6)  /* To Redwood Cove. */
#define UARCH_LION_COVE UARCH_BIT(7)    /* And Cougar Cove. */
#define UARCH_COYOTE_COVE UARCH_BIT(8)
#define UARCH_SILVERMONT UARCH_BIT(16) /* And Airmont and Xeon Phi. */
#define UARCH_GOLDMONT UARCH_BIT(17)   /* To Tremont. */
#define UARCH_GRACEMONT UARCH_BIT(18)
#define UARCH_CRESTMONT UARCH_BIT(19)
#define UARCH_SKYMONT UARCH_BIT(20)
#define UARCH_DARKMONT UARCH_BIT(21)

#define UARCH_AMD UARCH_BIT(28)
#define UARCH_ZEN UARCH_BIT(29)   /* Every Zen. */
#define UARCH_ZEN_2 UARCH_BIT(30) /* And Zen 3. */
#define UARCH_ZEN_4 UARCH_BIT(31)
#define UARCH_ZEN_5 UARCH_BIT(32) /* And Zen 6. */
#define UARCH_AFTER_ZEN_1 (UARCH_ZEN_2 | UARCH_ZEN_4 | UARCH_ZEN_5)

#define UARCH_ARM UARCH_BIT(40) /* Any PMUv3. */
/* The optional events that tell L1D's reads from its writes. Sysfs does not list them. */
#define UARCH_ARM_ACCESSES UARCH_BIT(41)      /* 0x40 and 0x41 */
#define UARCH_ARM_READ_REFILLS UARCH_BIT(42)  /* 0x42 */
#define UARCH_ARM_WRITE_REFILLS UARCH_BIT(43) /* 0x43 */
#define UARCH_ARM_SPLIT (UARCH_ARM_ACCESSES | UARCH_ARM_READ_REFILLS | UARCH_ARM_WRITE_REFILLS)
#define UARCH_NEOVERSE_N1 UARCH_BIT(44)
#define UARCH_NEOVERSE_V1 UARCH_BIT(45)
#define UARCH_NEOVERSE_N2_EARLY UARCH_BIT(46) /* r0p0 to r0p2, which miscount stalled slots. */
#define UARCH_NEOVERSE_N2 UARCH_BIT(47)       /* From r0p3. */
#define UARCH_NEOVERSE_V2 UARCH_BIT(48)
#define UARCH_NEOVERSE_N3 UARCH_BIT(49)
#define UARCH_NEOVERSE_V3 UARCH_BIT(50)

#define UARCH_APPLE UARCH_BIT(60) /* M1 and M2, whose PMU is not Arm's. */
