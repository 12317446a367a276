/* Says what processes sleep on, and who wakes them. It uses BPF where it may, and otherwise gives
 * an estimate from /proc. It holds nothing unless SOURCE_SLEEP is wanted or a process has the
 * focus. */
#pragma once

#include "probe.h"

Probe *sleep_probe_open(void);
