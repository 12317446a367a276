/* A probe for ACTIVITY_THROTTLED: how much of a task's wait for a CPU is due to a quota on its
 * cgroup, or on one above that. It reads files only for processes that have waited. */
#pragma once

#include "probe.h"

Probe *throttling_open(void);
