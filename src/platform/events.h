/* What this machine can count, and for whom. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "model/doctor.h"
#include "model/event.h"

typedef struct Pmu Pmu;

/* Probes the machine. With `off` set to NOTE_OFFLINE or NOTE_DISABLED it never opens a perf event,
 * and every event carries that note. If SCOPE_USER_KERNEL is asked for and refused, events are
 * denied. */
Pmu *pmu_open(Scope wanted, Notes off);
void pmu_close(Pmu *pmu);

/* The scope of every event that has no `:u` or `:k`. Never SCOPE_WIDEST. */
Scope pmu_scope(const Pmu *pmu);

/* Whether the kernel has `inherit_thread` (Linux 5.13). */
bool pmu_inherits_threads(const Pmu *pmu);

const char *event_builtin_name(EventId id);
void pmu_builtin_event(Pmu *pmu, EventId id, Event *event);

/* Fails only for a spec that is wrong. A valid one that this machine lacks gets a note. */
bool pmu_parse_event(Pmu *pmu, const char *spec, Event *event, Error *error);

/* Whether it needs one of the few hardware counters, as a software event does not. */
bool event_takes_counter(const Event *event);

/* Adds the specs of perf's comma-separated list. */
bool event_list_split(const char *list, StringList *specs, Error *error);

/* Why no hardware event can be counted, with the short cure if there is one; NULL if some can. At
 * most 60 characters, lower case, no full stop: it is set into the status line. */
const char *pmu_obstacle(const Pmu *pmu);

/* Visits every event that can be named here. */
void pmu_list_events(Pmu *pmu, EventVisitor *visit, void *context);

void doctor_gather(const Pmu *pmu, DoctorFacts *facts);
