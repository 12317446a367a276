/* The inside of a Pmu, for the files that implement platform/events.h. */
#pragma once

#include "events/cores.h"
#include "events/probe.h"
#include "events/specs/libpfm.h"
#include "model/doctor.h"
#include "model/pipeline.h"
#include "platform/events.h"

struct Pmu {
    const char *root;
    EventProbe *probe;
    EventProbe *trial; /* Counts an event over a test loop. NULL if every event that opens can be
                     trusted. */
    GroupProbe *group_probe;
    Notes off;
    Cores cores;
    Scope scope;
    PerfRestriction restriction; /* What blocks all events, if anything. */
    bool kernel_allowed;
    bool inherits_threads;
    bool misroutes_cache_events; /* A generic cache event opens on any PMU but the one that it
                                    names. */
    bool filtered;               /* Some built-in event opens and counts nothing. */
    Libpfm libpfm;
    Event builtins[EVENT_BUILTIN_COUNT];
};

/* pmu_open() for the machine whose /sys and /proc are under `root`, which must outlast it. */
Pmu *pmu_open_at(const char *root, EventProbe *probe, EventProbe *trial, GroupProbe *group_probe,
                 Scope wanted, Notes off);

/* Returns an event that has no code yet, and the default scope. */
Event pmu_blank_event(const Pmu *pmu, const char *name);

/* Probes the event's code for one core type. Returns 0 or an errno value. */
int pmu_try(const Pmu *pmu, const Event *event, size_t core_type);

/* Runs a built-in event's code over a test loop. Returns ENODATA if it opens but counts nothing, or
 * else 0. */
int pmu_trial(const Pmu *pmu, const Event *event, size_t core_type);

/* Sets the event's note and reason if it cannot be counted. `failure` is the errno value if no core
 * type opened it, or else 0. */
void pmu_mark_failure(const Pmu *pmu, Event *event, int failure);

/* Marks an event as missing. If counters are off altogether, that reason is used instead. */
void pmu_mark_missing(const Pmu *pmu, Event *event, Note note, const char *reason);

bool builtin_find(const char *name, EventId *id);

/* Whether some built-in event may be counted by that code on that core type. */
bool builtin_has_code(const Pmu *pmu, size_t core_type, EventCode code);

/* Chooses how to count a built-in event, and marks it if it is missing. `event` must have its name
 * and scope. Returns 0, or the errno value that says why no core type counts it. */
int builtin_resolve(const Pmu *pmu, EventId id, Event *event);

/* Fills in the events from EVENT_TOPDOWN on. */
void topdown_resolve(const Pmu *pmu, Event events[PIPELINE_EVENTS]);
