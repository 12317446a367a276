/* Asks the kernel what it allows, by opening an event on this process and closing it again. */
#pragma once

#include "perf_open.h"

/* Returns 0 if the event opens, or else an errno value. */
typedef int Probe(const struct perf_event_attr *attributes);

Probe probe_kernel;

/* Tries an event that every kernel has, so that only permission is in question. */
int probe_permission(Probe *probe, Scope scope);

bool probe_inherit_thread(Probe *probe);
