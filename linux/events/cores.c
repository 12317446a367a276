#include "events/cores.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "events/cpus/cpu_model.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_RECORD_MAX = 4000, CPUINFO_MAX = 4 << 20, PMU_TYPE_SHIFT = 32 };

void cores_read_cpuinfo(const char *root, bool whole, Buffer *out) {
    char *path = alloc_format("%s/proc/cpuinfo", root);
    file_read(AT_FDCWD, path, whole ? CPUINFO_MAX : FIRST_RECORD_MAX, out);
    free(path);
}

static void add_core(const char *root, const char *name, Cores *cores) {
    Core core = {0};
    const bool has_cpus = sysfs_line(&core.cpus, root, SYSFS_PMUS "/%s/cpus", name);
    if ((!has_cpus && strcmp(name, "cpu") != 0) || !sysfs_type(root, name, &core.type))
        return;
    /* Intel's hybrid models have a PMU for E cores even where there are none, or all are off. */
    const bool has_no_cpus = has_cpus && !*core.cpus.text;
    cores->hybrid = cores->hybrid || has_no_cpus || cores->count > 0;
    if (has_no_cpus)
        return;
    snprintf(core.name, sizeof core.name, "%s", name);
    /* Intel's performance cores come first: code that can use one core type only takes that. */
    const size_t place = core.type == PERF_TYPE_RAW ? 0 : cores->count;
    memmove(&cores->items[place + 1], &cores->items[place], (cores->count - place) * sizeof core);
    cores->items[place] = core;
    cores->count++;
}

void cores_discover(const char *root, Cores *cores) {
    *cores = (Cores){0};
    StringList names = sysfs_list(root, SYSFS_PMUS);
    for (size_t i = 0; i < names.count && cores->count < CORE_TYPES_MAX; i++)
        if (!text_starts_with(names.items[i], "uncore")) /* A server has hundreds of those. */
            add_core(root, names.items[i], cores);
    string_list_free(&names);
    if (cores->count == 0)
        return;

    /* On x86 the first record is enough, and reading the others may interrupt every CPU. */
    Buffer cpuinfo = {0};
    cores_read_cpuinfo(root, text_starts_with(cores->items[0].name, "arm"), &cpuinfo);
    for (Core *core = cores->items; core < cores->items + cores->count; core++)
        core->uarchs = cpu_model_uarchs(buffer_text(&cpuinfo), core->name, core->cpus.text);
    cores->virtual = cpu_model_is_virtual(buffer_text(&cpuinfo));
    buffer_free(&cpuinfo);
}

CoreTypes cores_all(const Cores *cores) {
    return (CoreTypes)(((1U << cores->count) - 1U) | 1U);
}

EventCode cores_code_for(const Cores *cores, size_t core_type, EventCode code) {
    if (!cores->hybrid || cores->count == 0)
        return code;
    if (code.type == PERF_TYPE_RAW)
        code.type = cores->items[core_type].type;
    else
        code.config |= (uint64_t)cores->items[core_type].type << PMU_TYPE_SHIFT;
    return code;
}
