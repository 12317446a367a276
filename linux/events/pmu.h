/* The inside of a Pmu, for the files that implement platform/events.h. */
#pragma once

#include "events/cores.h"
#include "events/probe.h"
#include "events/spelling/libpfm.h"
#include "model/doctor.h"
#include "model/pipeline.h"
#include "platform/events.h"

struct Pmu {
    const char *root;
    EventProbe *probe;
    EventProbe *trial; /* NULL where an event that opens can be trusted to count. */
    GroupProbe *group_probe;
    Notes off;
    Cores cores;
    Scope scope;
    Barrier barrier; /* To every event. */
    bool kernel_allowed;
    bool inherits_threads;
    bool misaims_caches; /* A generic cache event opens on any PMU but the one that it names. */
    bool filtered;       /* Some built-in event opens and counts nothing. */
    Libpfm libpfm;
    Event builtins[EVENT_BUILTIN_COUNT];
};

/* pmu_open() for the machine whose /sys and /proc are under `root`, which must outlast it. */
Pmu *pmu_open_at(const char *root, EventProbe *probe, EventProbe *trial, GroupProbe *group_probe,
                 Scope wanted, Notes off);

/* An event with no code yet, in the scope that all rows share. */
Event pmu_blank_event(const Pmu *pmu, const char *name);

/* Probes the event's code for one core type. Returns 0 or an errno value. */
int pmu_try(const Pmu *pmu, const Event *event, size_t core_type);

/* For a built-in event's code that opens: ENODATA if it counts nothing, or else 0. */
int pmu_trial(const Pmu *pmu, const Event *event, size_t core_type);

/* Marks an event as missing if it is. `failure` is why no core type counts it, or 0 if one does. */
void pmu_judge(const Pmu *pmu, Event *event, int failure);

/* Marks an event as missing, unless every event already is. */
void pmu_rule_out(const Pmu *pmu, Event *event, Note note, const char *reason);

bool builtin_find(const char *name, EventId *id);

/* Whether some built-in event may be counted by that code on that core type. */
bool builtin_has_code(const Pmu *pmu, size_t core_type, EventCode code);

/* Chooses how to count a built-in event, and judges it. `event` has its name and scope already.
 * Returns 0, or the errno value that says why no core type counts it. */
int builtin_resolve(const Pmu *pmu, EventId id, Event *event);

/* Fills in the events from EVENT_TOPDOWN on. */
void topdown_resolve(const Pmu *pmu, Event events[PIPELINE_EVENTS]);
