/* Opening a Pmu: finding out what this machine counts, and for whom. */
#include "events/pmu.h"

#include "base/alloc.h"
#include "events/cpus/encodings.h"
#include "events/trial.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { PARANOID_UPSTREAM_MAX = 2 };

/* The probe's result decides whether counting is allowed. perf_event_paranoid only explains a
 * refusal. */
static PerfRestriction restriction_for(const char *root, int failure) {
    if (failure == 0)
        return RESTRICTION_NONE;
    Line paranoid;
    const bool has_perf = sysfs_line(&paranoid, root, "/proc/sys/kernel/perf_event_paranoid");
    if (failure == EACCES)
        return strtol(paranoid.text, NULL, 10) > PARANOID_UPSTREAM_MAX ? RESTRICTION_PARANOID
                                                                       : RESTRICTION_POLICY;
    if (failure == EPERM || (failure == ENOSYS && has_perf))
        return RESTRICTION_FILTER;
    return failure == EMFILE || failure == ENFILE ? RESTRICTION_DESCRIPTORS : RESTRICTION_KERNEL;
}

static void probe_access(Pmu *pmu) {
    pmu->kernel_allowed = probe_permission(pmu->probe, SCOPE_USER_KERNEL) == 0;
    if (!pmu->kernel_allowed)
        pmu->restriction = restriction_for(pmu->root, probe_permission(pmu->probe, SCOPE_USER));
    pmu->inherits_threads = !pmu->restriction && probe_inherit_thread(pmu->probe);
}

static struct perf_event_attr cycles_on(const Cores *cores, size_t core_type) {
    const Event cycles = {
        .codes = {cores_code_for(cores, core_type, (EventCode){.type = PERF_TYPE_HARDWARE})},
        .exclude_kernel = true};
    return perf_attributes(&cycles, 0);
}

/* Detects the cases in which an event opens but counts nothing, or counts on the wrong PMU. */
static void probe_quirks(Pmu *pmu, EventProbe *trial) {
    const Cores *cores = &pmu->cores;
    const bool arm = cores->items[0].uarchs & UARCH_ARM;
    const struct perf_event_attr cycles = cycles_on(cores, 0);
    /* Before Linux 5.13, Arm ignores the PMU type in a cache event's config. The same kernels
     * refuse it in a hardware event, which can be probed. */
    pmu->misroutes_cache_events = arm && cores->hybrid && pmu->probe(&cycles) != 0;
    /* Guests need trial runs. An Arm guest cannot be recognised, so Arm gets them whenever a trial
     * of cycles works. */
    if (cores->virtual || (arm && !cores->hybrid && trial(&cycles) == 0))
        pmu->trial = trial;
}

Pmu *pmu_open_at(const char *root, EventProbe *probe, EventProbe *trial, GroupProbe *group_probe,
                 Scope wanted, Notes off) {
    Pmu *pmu = alloc_array(1, sizeof *pmu);
    pmu->root = root;
    pmu->probe = probe;
    pmu->group_probe = group_probe;
    pmu->off = off;
    cores_discover(root, &pmu->cores);
    if (!off)
        probe_access(pmu);
    if (!off && !pmu->restriction)
        probe_quirks(pmu, trial);
    const Scope widest = pmu->kernel_allowed ? SCOPE_USER_KERNEL : SCOPE_USER;
    pmu->scope = wanted == SCOPE_WIDEST ? widest : wanted;
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++) {
        pmu->builtins[id] = pmu_blank_event(pmu, builtin_table[id].name);
        if (builtin_resolve(pmu, id, &pmu->builtins[id]) == ENODATA)
            pmu->filtered = true;
    }
    topdown_resolve(pmu, &pmu->builtins[EVENT_TOPDOWN]);
    return pmu;
}

Pmu *pmu_open(Scope wanted, Notes off) {
    /* On x86 the first hardware event allocates buffers for every CPU, and the last frees them.
     * Keeping one event open saves doing that for every probe. */
    struct perf_event_attr attributes = cycles_on(&(Cores){0}, 0);
    attributes.disabled = 1;
    const int held = off ? -1 : perf_open(&attributes, 0, -1, -1);
    Pmu *pmu = pmu_open_at("", probe_kernel, trial_run, probe_kernel_group, wanted, off);
    if (held >= 0)
        close(held);
    return pmu;
}

void pmu_close(Pmu *pmu) {
    if (pmu)
        libpfm_close(&pmu->libpfm);
    free(pmu);
}
