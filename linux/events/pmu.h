/* The inside of a Pmu, for the files that implement platform/events.h. */
#pragma once

#include "events/cores.h"
#include "events/libpfm.h"
#include "events/probe.h"
#include "platform/doctor.h"
#include "platform/events.h"

struct Pmu {
    const char *root;
    Probe *probe;
    Notes off;
    Cores cores;
    Scope scope;
    Barrier barrier; /* To every event. */
    bool kernel_allowed;
    bool inherits_threads;
    Libpfm libpfm;
    Event builtins[EVENT_BUILTIN_COUNT];
};

/* pmu_open() for the machine whose /sys and /proc are under `root`, which must outlast it. */
Pmu *pmu_open_at(const char *root, Probe *probe, Scope wanted, Notes off);

/* An event with no code yet, in the scope that all rows share. */
Event pmu_blank_event(const Pmu *pmu, const char *name);

/* Probes the event's code for one core type. Returns 0 or an errno value. */
int pmu_try(const Pmu *pmu, const Event *event, size_t core_type);

/* Marks an event as missing if it is. `failure` is why no core type counts it, or 0 if one does. */
void pmu_judge(const Pmu *pmu, Event *event, int failure);

/* Marks an event as missing, unless every event already is. */
void pmu_rule_out(const Pmu *pmu, Event *event, Note note, const char *reason);

bool builtin_find(const char *name, EventId *id);

/* Chooses how to count a built-in event, and judges it. `event` has its name and scope already. */
void builtin_resolve(const Pmu *pmu, EventId id, Event *event);
