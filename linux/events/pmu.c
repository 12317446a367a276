#include "events/pmu.h"

#include "events/generic.h"

#include <errno.h>
#include <stdio.h>

/* Each reason must fit the status line, and must not name the program's path. */
static const struct {
    Note note;
    const char *reason;
} restrictions[] = {
    [RESTRICTION_PARANOID] = {NOTE_DENIED,
                              "not permitted: sudo sysctl kernel.perf_event_paranoid=2"},
    [RESTRICTION_POLICY] = {NOTE_DENIED,
                            "not permitted by a security policy: try sudo, see --doctor"},
    [RESTRICTION_FILTER] = {NOTE_DENIED, "a container's filter blocks perf events: see --doctor"},
    [RESTRICTION_KERNEL] = {NOTE_UNSUPPORTED, "this kernel has no perf events"},
    [RESTRICTION_DESCRIPTORS] = {NOTE_NO_DESCRIPTORS,
                                 "no file descriptor is free: raise ulimit -n"},
};

Scope pmu_scope(const Pmu *pmu) {
    return pmu->scope;
}

bool pmu_inherits_threads(const Pmu *pmu) {
    return pmu->inherits_threads;
}

void pmu_builtin_event(Pmu *pmu, EventId id, Event *event) {
    *event = pmu->builtins[id];
}

const char *pmu_obstacle(const Pmu *pmu) {
    const Event *most_informative = &pmu->builtins[EVENT_CYCLES];
    for (const Event *event = pmu->builtins; event < pmu->builtins + EVENT_NAMED_COUNT; event++) {
        if (!(event->notes & NOTES_MISSING))
            return NULL;
        if (most_informative->notes == NOTE_UNSUPPORTED && event->notes != NOTE_UNSUPPORTED)
            most_informative = event;
    }
    if (most_informative->notes == NOTE_UNSUPPORTED && !pmu->restriction && pmu->cores.count > 0)
        return pmu->filtered ? "the hypervisor lets no hardware event count"
                             : "the kernel refuses every hardware event";
    return most_informative->meaning;
}

Event pmu_blank_event(const Pmu *pmu, const char *name) {
    Event event = {.runs_on = 1,
                   .exclude_kernel = pmu->scope == SCOPE_USER,
                   .exclude_hypervisor = pmu->scope == SCOPE_USER};
    snprintf(event.name, sizeof event.name, "%s", name);
    return event;
}

int pmu_try(const Pmu *pmu, const Event *event, size_t core_type) {
    if (pmu->off || pmu->restriction)
        return EACCES;
    struct perf_event_attr attributes = perf_attributes(event, core_type);
    if (attributes.type == PERF_TYPE_HW_CACHE && pmu->misroutes_cache_events)
        return ENOENT;
    /* Probe in user mode only, since EACCES for kernel mode would hide whether the event exists. */
    if (!pmu->kernel_allowed) {
        attributes.exclude_user = 0;
        attributes.exclude_kernel = 1;
    }
    return pmu->probe(&attributes);
}

int pmu_trial(const Pmu *pmu, const Event *event, size_t core_type) {
    const Event in_user_mode = {.codes = {event->codes[core_type]}, .exclude_kernel = true};
    const struct perf_event_attr attributes = perf_attributes(&in_user_mode, 0);
    return pmu->trial && pmu->trial(&attributes) == ENODATA ? ENODATA : 0;
}

void pmu_mark_missing(const Pmu *pmu, Event *event, Note note, const char *reason) {
    event->notes = pmu->off ? pmu->off : note;
    snprintf(event->meaning, sizeof event->meaning, "%s",
             pmu->off ? notes_first(pmu->off)->meaning : reason);
}

static bool on_other_pmu(const Pmu *pmu, const Event *event) {
    const uint32_t type = event->codes[0].type;
    return type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW &&
           event->runs_on == 1 && type != pmu->cores.items[0].type;
}

static const char *why_unsupported(const Pmu *pmu, const Event *event) {
    if (on_other_pmu(pmu, event))
        return "the kernel cannot count this for a process in this scope";
    if (pmu->cores.count > 0 || pmu->builtins[EVENT_CYCLES].counted_on)
        return "this CPU has no such event";
    return "this machine has no PMU, as in most virtual machines";
}

void pmu_mark_failure(const Pmu *pmu, Event *event, int failure) {
    if (pmu->restriction && (failure == EACCES || pmu->restriction == RESTRICTION_KERNEL))
        pmu_mark_missing(pmu, event, restrictions[pmu->restriction].note,
                         restrictions[pmu->restriction].reason);
    else if (failure == EACCES || failure == EPERM)
        pmu_mark_missing(pmu, event, NOTE_DENIED, "not permitted: try sudo, see --doctor");
    else if (failure == EMFILE || failure == ENFILE)
        pmu_mark_missing(pmu, event, NOTE_NO_DESCRIPTORS,
                         restrictions[RESTRICTION_DESCRIPTORS].reason);
    else if (failure == EBUSY)
        pmu_mark_missing(pmu, event, NOTE_NOT_COUNTED, "another program has reserved the PMU");
    else if (failure == ENOSPC)
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "the PMU has too few free counters for its group");
    else if (failure == ENXIO)
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "the PMU does not list the events for it, as in an Arm guest under KVM");
    else if (failure == ENODATA)
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "it opens but counts nothing, as when a hypervisor filters it");
    else if (failure == EINVAL && on_other_pmu(pmu, event) && !event->exclude_user &&
             (event->exclude_kernel || !pmu->kernel_allowed))
        pmu_mark_missing(pmu, event, NOTE_DENIED,
                         "its PMU cannot leave out kernel mode, which is out of scope");
    else if (failure)
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED, why_unsupported(pmu, event));
    else if (!event->exclude_kernel && !pmu->kernel_allowed)
        pmu_mark_missing(pmu, event, NOTE_DENIED,
                         "kernel mode is not permitted: use sudo or --scope=user");
    else if (event->exclude_kernel && generic_needs_kernel(event->codes[0]))
        pmu_mark_missing(pmu, event, NOTE_DENIED,
                         "it happens in kernel mode, which is out of scope");
}
