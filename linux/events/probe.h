/* Asks the kernel what it allows, by opening an event on this process and closing it again. */
#pragma once

#include "events/perf_open.h"

/* Returns 0 if the event opens, or else an errno value. */
typedef int EventProbe(const struct perf_event_attr *attributes);

EventProbe probe_kernel;

/* Returns ENOSPC if events that each open alone do not fit on the PMU together, or else 0. With
 * `must_run`, the group must also be scheduled: the kernel accepts one that needs a counter which
 * the NMI watchdog holds. */
typedef int GroupProbe(const struct perf_event_attr *members, size_t count, bool must_run);

GroupProbe probe_kernel_group;

/* Returns 0 if this process may count in that scope, or else an errno value. */
int probe_permission(EventProbe *probe, Scope scope);

bool probe_inherit_thread(EventProbe *probe);
