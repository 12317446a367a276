/* The probe for cgroups. It sets the snapshot's `cgroups`, each task's ACTIVITY_THROTTLED, and the
 * figures of the container that pmutop runs in. It reads only the cgroups that these need. */
#pragma once

#include "probe.h"

Probe *cgroup_probe_open(void);
