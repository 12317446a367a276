#include "events/cpus/models.h"

#include "base/alloc.h"

#include <string.h>

enum { MODELS_MAX = 8 };

/* The numbers are those of mapfile.csv in Intel's perfmon. */
typedef struct {
    long family;
    uint8_t models[MODELS_MAX];
    Uarchs core;           /* The only kind of core, or a hybrid's P cores. */
    Uarchs atom, lowpower; /* A hybrid's E cores and low-power cores. UARCH_INTEL if their codes are
                              unpublished. */
} IntelModels;

static const IntelModels intel_models[] = {
    {6, {0x2a, 0x2d, 0x3a, 0x3e}, UARCH_SANDY_BRIDGE, 0, 0},
    {6, {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}, UARCH_HASWELL, 0, 0},
    {6, {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, UARCH_SKYLAKE, 0, 0},
    {6, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, UARCH_ICE_LAKE, 0, 0},
    {6, {0x8f, 0xcf, 0xad, 0xae}, UARCH_GOLDEN_COVE, 0, 0},

    {6, {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x57, 0x85}, UARCH_SILVERMONT, 0, 0},
    {6, {0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c}, UARCH_GOLDMONT, 0, 0},
    {6, {0xbe}, UARCH_GRACEMONT, 0, 0},
    {6, {0xaf, 0xb6}, UARCH_CRESTMONT, 0, 0},
    {6, {0xdd}, UARCH_DARKMONT, 0, 0},

    {6, {0x97, 0x9a, 0xb7, 0xba, 0xbf}, UARCH_GOLDEN_COVE, UARCH_GRACEMONT, 0},
    {6, {0xaa, 0xac, 0xb5}, UARCH_GOLDEN_COVE, UARCH_CRESTMONT, 0},
    {6, {0xbd, 0xc5, 0xc6}, UARCH_LION_COVE, UARCH_SKYMONT, UARCH_CRESTMONT},
    {6, {0xcc, 0xd5, 0xe5}, UARCH_LION_COVE, UARCH_DARKMONT, 0},
    {18, {0x01, 0x03}, UARCH_COYOTE_COVE, UARCH_INTEL, 0},
};

static Uarchs hybrid_uarchs(const IntelModels *row, const char *pmu, bool guest) {
    /* A kernel that does not know the model has one PMU for all cores, and no cache events. */
    if (strcmp(pmu, "cpu") == 0)
        return 0;
    /* Whatever a guest calls its PMU, the host moves its CPUs between the kinds of core. */
    if (guest)
        return UARCH_INTEL_MIXED;
    if (strcmp(pmu, "cpu_core") == 0)
        return row->core;
    if (strcmp(pmu, "cpu_atom") == 0)
        return row->atom;
    return strcmp(pmu, "cpu_lowpower") == 0 ? row->lowpower : 0;
}

Uarchs models_intel(long family, long model, const char *pmu, bool guest) {
    if (model < 1 || model > UINT8_MAX)
        return UARCH_INTEL;
    for (const IntelModels *row = intel_models; row < intel_models + LENGTH(intel_models); row++)
        if (row->family == family && memchr(row->models, (int)model, MODELS_MAX))
            return UARCH_INTEL | (row->atom ? hybrid_uarchs(row, pmu, guest) : row->core);
    return UARCH_INTEL;
}

/* The first row that fits decides. The ranges are those of Linux's arch/x86/kernel/cpu/amd.c. */
static const struct {
    long family, first_model, last_model;
    Uarchs uarchs;
} amd_models[] = {
    {0x17, 0x00, 0x2f, UARCH_ZEN},
    {0x17, 0x50, 0x5f, UARCH_ZEN},
    {0x17, 0x30, 0xff, UARCH_ZEN | UARCH_ZEN_2},
    {0x18, 0x00, 0xff, UARCH_ZEN}, /* Hygon */
    {0x19, 0x00, 0x0f, UARCH_ZEN | UARCH_ZEN_2},
    {0x19, 0x20, 0x5f, UARCH_ZEN | UARCH_ZEN_2},
    {0x19, 0x10, 0xff, UARCH_ZEN | UARCH_ZEN_4},
    {0x1a, 0x00, 0xff, UARCH_ZEN | UARCH_ZEN_5},
};

Uarchs models_amd(long family, long model) {
    for (size_t i = 0; i < LENGTH(amd_models); i++)
        if (family == amd_models[i].family && model >= amd_models[i].first_model &&
            model <= amd_models[i].last_model)
            return UARCH_AMD | amd_models[i].uarchs;
    return UARCH_AMD;
}

typedef struct {
    long implementer, part;
    const char *name;
    Uarchs uarchs;
} ArmPart;

/* The events are those of Arm's own lists, and of perf's for the other makers. */
static const ArmPart arm_parts[] = {
    {0x41, 0xd0c, "Arm Neoverse N1", UARCH_ARM_SPLIT | UARCH_NEOVERSE_N1},
    {0x41, 0xd49, "Arm Neoverse N2", UARCH_ARM_SPLIT | UARCH_NEOVERSE_N2},
    {0x41, 0xd8e, "Arm Neoverse N3", UARCH_ARM_ACCESSES | UARCH_NEOVERSE_N3},
    {0x41, 0xd40, "Arm Neoverse V1", UARCH_ARM_SPLIT | UARCH_NEOVERSE_V1},
    {0x41, 0xd4f, "Arm Neoverse V2", UARCH_ARM_SPLIT | UARCH_NEOVERSE_V2},
    {0x41, 0xd84, "Arm Neoverse V3", UARCH_ARM_SPLIT | UARCH_NEOVERSE_V3},
    {0x41, 0xd83, "Arm Neoverse V3AE", UARCH_ARM_SPLIT | UARCH_NEOVERSE_V3},
    {0x41, 0xd4a, "Arm Neoverse E1", UARCH_ARM_SPLIT},
    {0x41, 0xd03, "Arm Cortex-A53", 0},
    {0x41, 0xd05, "Arm Cortex-A55", UARCH_ARM_SPLIT},
    {0x41, 0xd07, "Arm Cortex-A57", UARCH_ARM_SPLIT},
    {0x41, 0xd08, "Arm Cortex-A72", UARCH_ARM_SPLIT},
    {0x41, 0xd09, "Arm Cortex-A73", UARCH_ARM_ACCESSES},
    {0x41, 0xd0a, "Arm Cortex-A75", UARCH_ARM_ACCESSES},
    {0x41, 0xd0b, "Arm Cortex-A76", UARCH_ARM_SPLIT},
    {0x41, 0xd0d, "Arm Cortex-A77", UARCH_ARM_SPLIT},
    {0x41, 0xd41, "Arm Cortex-A78", UARCH_ARM_SPLIT},
    {0x41, 0xd4b, "Arm Cortex-A78C", UARCH_ARM_SPLIT},
    {0x41, 0xd46, "Arm Cortex-A510", UARCH_ARM_SPLIT},
    {0x41, 0xd80, "Arm Cortex-A520", UARCH_ARM_SPLIT},
    {0x41, 0xd47, "Arm Cortex-A710", UARCH_ARM_SPLIT},
    {0x41, 0xd4d, "Arm Cortex-A715", UARCH_ARM_ACCESSES},
    {0x41, 0xd81, "Arm Cortex-A720", UARCH_ARM_ACCESSES},
    {0x41, 0xd44, "Arm Cortex-X1", UARCH_ARM_SPLIT},
    {0x41, 0xd4c, "Arm Cortex-X1C", UARCH_ARM_SPLIT},
    {0x41, 0xd48, "Arm Cortex-X2", UARCH_ARM_SPLIT},
    {0x41, 0xd4e, "Arm Cortex-X3", UARCH_ARM_SPLIT},
    {0x41, 0xd82, "Arm Cortex-X4", UARCH_ARM_ACCESSES},
    {0x41, 0xd8a, "Arm C1-Nano", UARCH_ARM_SPLIT},
    {0x41, 0xd8b, "Arm C1-Pro", UARCH_ARM_SPLIT},
    {0x41, 0xd90, "Arm C1-Premium", UARCH_ARM_SPLIT},
    {0x41, 0xd8c, "Arm C1-Ultra", UARCH_ARM_SPLIT},
    {0x42, 0x516, "Cavium ThunderX2", UARCH_ARM_SPLIT},
    {0x43, 0x0af, "Cavium ThunderX2", UARCH_ARM_SPLIT},
    {0x48, 0xd01, "HiSilicon Kunpeng 920", UARCH_ARM_SPLIT},
    {0x50, 0x000, "Ampere eMAG", UARCH_ARM_ACCESSES | UARCH_ARM_READ_REFILLS},
    {0x6d, 0xd49, "Azure Cobalt 100", UARCH_ARM_SPLIT | UARCH_NEOVERSE_N2},
    {0xc0, 0xac3, "AmpereOne", UARCH_ARM_ACCESSES | UARCH_ARM_READ_REFILLS},
    {0xc0, 0xac4, "AmpereOneX", UARCH_ARM_SPLIT},
};

static ArmPart arm_part(ArmId id) {
    for (size_t i = 0; i < LENGTH(arm_parts); i++)
        if (arm_parts[i].implementer == id.implementer && arm_parts[i].part == id.part)
            return arm_parts[i];
    return (ArmPart){0};
}

Uarchs models_arm(ArmId id) {
    const Uarchs uarchs = UARCH_ARM | arm_part(id).uarchs;
    if (uarchs & UARCH_NEOVERSE_N2 && id.variant == 0 && id.revision < 3)
        return (uarchs & ~UARCH_NEOVERSE_N2) | UARCH_NEOVERSE_N2_EARLY;
    return uarchs;
}

const char *models_arm_name(ArmId id) {
    return arm_part(id).name;
}
