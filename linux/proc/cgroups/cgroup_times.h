/* A probe for each cgroup's own account of its CPU time. It sets the snapshot's `cgroups`: those of
 * the watched processes, and those that have had one and still exist. */
#pragma once

#include "probe.h"

Probe *cgroup_times_open(void);
