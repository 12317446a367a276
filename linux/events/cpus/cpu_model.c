#include "events/cpus/cpu_model.h"

#include "base/text.h"
#include "events/cpus/models.h"
#include "events/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static ArmId arm_id(const char *record) {
    return (ArmId){number(record, "CPU implementer"), number(record, "CPU part"),
                   number(record, "CPU variant"), number(record, "CPU revision")};
}

static bool list_has(const char *cpus, unsigned long cpu) {
    for (unsigned long first = 0, last = 0; sysfs_next_range(&cpus, &first, &last);)
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}

/* Some device trees put different cores under one PMU, which then has only their common events. */
static Uarchs arm_uarchs(const char *cpuinfo, const char *cpus) {
    Uarchs uarchs = 0;
    for (const char *record = cpuinfo; record; record = strstr(record, "\n\n")) {
        record += strspn(record, "\n");
        const char *processor = field(record, "processor");
        if (!*processor || !list_has(cpus, strtoul(processor, NULL, 10)))
            continue;
        const Uarchs own = models_arm(arm_id(record));
        uarchs = uarchs ? uarchs & own : own;
    }
    return uarchs;
}

Uarchs cpu_model_uarchs(const char *cpuinfo, const char *pmu, const char *cpus) {
    if (text_starts_with(pmu, "armv8") || text_starts_with(pmu, "armv9"))
        return UARCH_ARM | arm_uarchs(cpuinfo, cpus);
    if (text_starts_with(pmu, "apple_"))
        return UARCH_APPLE;
    const char *vendor = field(cpuinfo, "vendor_id");
    const long family = number(cpuinfo, "cpu family");
    const long model = number(cpuinfo, "model");
    if (text_starts_with(vendor, "GenuineIntel"))
        return models_intel(family, model, pmu, cpu_model_is_virtual(cpuinfo));
    if (text_starts_with(vendor, "AuthenticAMD") || text_starts_with(vendor, "HygonGenuine"))
        return models_amd(family, model);
    return 0;
}

void cpu_model_describe(const char *cpuinfo, char *out, size_t size) {
    const char *name = field(cpuinfo, "model name");
    const int length = (int)strcspn(name, "\n");
    const ArmId arm = arm_id(cpuinfo);
    if (models_arm_name(arm))
        snprintf(out, size, "%s", models_arm_name(arm));
    else if (*field(cpuinfo, "CPU part"))
        snprintf(out, size, "Arm (implementer %#lx, part %#lx)", arm.implementer, arm.part);
    else if (*field(cpuinfo, "cpu family"))
        snprintf(out, size, "%.*s (family %ld, model %ld)", length, name,
                 number(cpuinfo, "cpu family"), number(cpuinfo, "model"));
    else
        snprintf(out, size, "%.*s", length ? length : (int)size, length ? name : "unknown");
}
