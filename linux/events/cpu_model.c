#include "events/cpu_model.h"

#include "base/alloc.h"
#include "base/text.h"
#include "events/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODELS_MAX = 20, ARM_LIMITED = 0x41 };

/* Family 6. The numbers are those of perf's pmu-events/arch/x86/mapfile.csv. */
static const struct {
    Design design;
    uint8_t models[MODELS_MAX];
    const char *pmu; /* Of a hybrid CPU. */
} intel_models[] = {
    {DESIGN_SANDY_BRIDGE, {0x2a, 0x2d, 0x3a, 0x3e}, NULL},
    {DESIGN_HASWELL,
     {0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56, 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6},
     NULL},
    {DESIGN_ICE_LAKE, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, NULL},
    {DESIGN_GOLDEN_COVE, {0x8f, 0xcf, 0xad, 0xae}, NULL},
    {DESIGN_GOLDEN_COVE, {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5}, "cpu_core"},
    {DESIGN_CRESTMONT, {0xaa, 0xac, 0xb5}, "cpu_atom"},
};

/* Families 0x17, 0x19 and 0x1a, less the models of Zen 6. */
static const struct {
    long family, first_model, last_model;
    Designs designs;
} amd_models[] = {
    {0x17, 0x00, 0x2f, DESIGN_ZEN},
    {0x17, 0x30, 0xff, DESIGN_ZEN | DESIGN_AFTER_ZEN_1},
    {0x19, 0x00, 0xff, DESIGN_ZEN | DESIGN_AFTER_ZEN_1},
    {0x1a, 0x00, 0x2f, DESIGN_ZEN | DESIGN_AFTER_ZEN_1},
    {0x1a, 0x40, 0x4f, DESIGN_ZEN | DESIGN_AFTER_ZEN_1},
    {0x1a, 0x60, 0x7f, DESIGN_ZEN | DESIGN_AFTER_ZEN_1},
};

typedef struct {
    long part;
    const char *name;
    bool split;
} ArmPart;

static const ArmPart arm_parts[] = {
    {0xd03, "Cortex-A53", false}, {0xd05, "Cortex-A55", true},  {0xd07, "Cortex-A57", true},
    {0xd08, "Cortex-A72", true},  {0xd0b, "Cortex-A76", true},  {0xd0c, "Neoverse N1", true},
    {0xd0d, "Cortex-A77", true},  {0xd40, "Neoverse V1", true}, {0xd46, "Cortex-A510", true},
    {0xd48, "Cortex-X2", true},   {0xd49, "Neoverse N2", true}, {0xd4f, "Neoverse V2", true},
};

/* The value of "KEY : VALUE" in the record that starts at `record`, up to a newline. */
static const char *field(const char *record, const char *key) {
    for (const char *line = record; *line && *line != '\n';) {
        if (text_starts_with(line, key)) {
            const char *colon = line + strlen(key) + strspn(line + strlen(key), " \t");
            if (*colon == ':')
                return colon + 1 + strspn(colon + 1, " ");
        }
        line = strchrnul(line, '\n');
        line += *line == '\n';
    }
    return "";
}

static long number(const char *record, const char *key) {
    return strtol(field(record, key), NULL, 0);
}

bool cpu_model_is_virtual(const char *cpuinfo) {
    const char *flags = field(cpuinfo, "flags");
    return memmem(flags, strcspn(flags, "\n"), "hypervisor", strlen("hypervisor")) != NULL;
}

static Designs intel_designs(const char *cpuinfo, const char *pmu) {
    const long model = number(cpuinfo, "model");
    if (number(cpuinfo, "cpu family") != 6 || model < 1 || model > UINT8_MAX)
        return 0;
    /* A hybrid model with one PMU has only performance cores, unless a hypervisor hides the rest.
     */
    if (strcmp(pmu, "cpu") == 0 && !cpu_model_is_virtual(cpuinfo))
        pmu = "cpu_core";
    for (size_t i = 0; i < LENGTH(intel_models); i++)
        if (memchr(intel_models[i].models, (int)model, MODELS_MAX) &&
            (!intel_models[i].pmu || strcmp(pmu, intel_models[i].pmu) == 0))
            return intel_models[i].design;
    return 0;
}

static Designs amd_designs(const char *cpuinfo) {
    const long family = number(cpuinfo, "cpu family");
    const long model = number(cpuinfo, "model");
    for (size_t i = 0; i < LENGTH(amd_models); i++)
        if (family == amd_models[i].family && model >= amd_models[i].first_model &&
            model <= amd_models[i].last_model)
            return amd_models[i].designs;
    return 0;
}

static const ArmPart *arm_part(const char *record) {
    if (number(record, "CPU implementer") != ARM_LIMITED)
        return NULL;
    const long part = number(record, "CPU part");
    for (size_t i = 0; i < LENGTH(arm_parts); i++)
        if (arm_parts[i].part == part)
            return &arm_parts[i];
    return NULL;
}

static bool list_has(const char *cpus, unsigned long cpu) {
    for (unsigned long first = 0, last = 0; sysfs_next_range(&cpus, &first, &last);)
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}

/* Some device trees put unlike cores under one PMU, so each of its CPUs must qualify. */
static Designs arm_designs(const char *cpuinfo, const char *cpus) {
    Designs designs = 0;
    for (const char *record = cpuinfo; record; record = strstr(record, "\n\n")) {
        record += strspn(record, "\n");
        const char *processor = field(record, "processor");
        if (!*processor || !list_has(cpus, strtoul(processor, NULL, 10)))
            continue;
        const ArmPart *part = arm_part(record);
        if (!part || !part->split)
            return 0;
        designs = DESIGN_ARM_SPLIT;
    }
    return designs;
}

Designs cpu_model_designs(const char *cpuinfo, const char *pmu, const char *cpus) {
    if (text_starts_with(pmu, "armv8") || text_starts_with(pmu, "armv9"))
        return DESIGN_ARM | arm_designs(cpuinfo, cpus);
    const char *vendor = field(cpuinfo, "vendor_id");
    if (text_starts_with(vendor, "GenuineIntel"))
        return DESIGN_INTEL | intel_designs(cpuinfo, pmu);
    if (text_starts_with(vendor, "AuthenticAMD") || text_starts_with(vendor, "HygonGenuine"))
        return DESIGN_AMD | amd_designs(cpuinfo);
    return 0;
}

void cpu_model_describe(const char *cpuinfo, char *out, size_t size) {
    const char *name = field(cpuinfo, "model name");
    const int length = (int)strcspn(name, "\n");
    const ArmPart *part = arm_part(cpuinfo);
    if (part)
        snprintf(out, size, "Arm %s", part->name);
    else if (*field(cpuinfo, "CPU part"))
        snprintf(out, size, "Arm (implementer %#lx, part %#lx)", number(cpuinfo, "CPU implementer"),
                 number(cpuinfo, "CPU part"));
    else if (*field(cpuinfo, "cpu family"))
        snprintf(out, size, "%.*s (family %ld, model %ld)", length, name,
                 number(cpuinfo, "cpu family"), number(cpuinfo, "model"));
    else
        snprintf(out, size, "%.*s", length ? length : (int)size, length ? name : "unknown");
}
