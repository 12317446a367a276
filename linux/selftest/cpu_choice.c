/* Picks a CPU of each type, and learns the sizes of its caches. */
#include "events/pmu.h"
#include "platform/loop_child.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_FILE "/sys/devices/system/cpu/cpu%d/cache/index%d/%s"

enum { CACHE_INDEXES = 8, KIB = 1024 };

/* The sizes on most Arm servers, whose firmware often reports none. */
static const CacheSizes default_caches = {64, 64 * KIB, 1024 * KIB};

/* Returns 0 unless the file holds a number from `least` to `most`. */
static size_t cache_number(const char *root, int cpu, int index, const char *file, size_t least,
                           size_t most) {
    Line line;
    sysfs_line(&line, root, CACHE_FILE, cpu, index, file);
    const size_t number = strtoul(line.text, NULL, 10);
    return number >= least && number <= most ? number : 0;
}

static void size_caches(const char *root, LoopSite *site) {
    CacheSizes found = {0};
    for (int i = 0; i < CACHE_INDEXES; i++) {
        Line type;
        sysfs_line(&type, root, CACHE_FILE, site->cpu, i, "type");
        const size_t level = cache_number(root, site->cpu, i, "level", 1, 2);
        if (level == 1 && strcmp(type.text, "Instruction") != 0) {
            found.l1 = cache_number(root, site->cpu, i, "size", 8, 1024) * KIB;
            found.line = cache_number(root, site->cpu, i, "coherency_line_size", 16, 256);
        } else if (level == 2 && strcmp(type.text, "Instruction") != 0) {
            found.l2 = cache_number(root, site->cpu, i, "size", 64, 65536) * KIB;
        }
    }
    site->guessed = !found.l1 || !found.l2;
    site->caches = (CacheSizes){found.line ? found.line : default_caches.line,
                                found.l1 ? found.l1 : default_caches.l1,
                                found.l2 ? found.l2 : default_caches.l2};
}

/* Prefers the CPU that this process is on, which the scheduler found idle, and else the last
 * allowed one. Returns -1 if none is allowed. */
static int choose_cpu(const Core *core, const cpu_set_t *allowed) {
    const int current = sched_getcpu();
    const char *list = *core->cpus.text ? core->cpus.text : "0-65535";
    int chosen = -1;
    for (unsigned long cpu = 0, last = 0; sysfs_next_range(&list, &cpu, &last);)
        for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, allowed) && (chosen < 0 || chosen != current))
                chosen = (int)cpu;
    return chosen;
}

size_t loop_sites(const Pmu *pmu, LoopSite sites[CORE_TYPES_MAX]) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 0;
    size_t count = 0;
    for (size_t type = 0; cores_all(&pmu->cores) >> type; type++) {
        const Core *core = &pmu->cores.items[type];
        LoopSite site = {.core_type = type, .cpu = choose_cpu(core, &allowed)};
        if (site.cpu < 0)
            continue;
        snprintf(site.pmu, sizeof site.pmu, "%s", pmu->cores.count > 1 ? core->name : "");
        size_caches(pmu->root, &site);
        sites[count++] = site;
    }
    return count;
}
