/* Picks a CPU of each type, and learns the sizes of its caches. */
#include "events/pmu.h"
#include "machine/cache_sizes.h"
#include "platform/loop_child.h"

#include <sched.h>
#include <stdio.h>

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
        site.caches = cache_sizes_read(pmu->root, site.cpu, &site.guessed);
        sites[count++] = site;
    }
    return count;
}
