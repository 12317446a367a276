/* The probe for how processes end (SOURCE_EXIT), and for the kills of the OOM killer. It uses a BPF
 * program where it may, and otherwise whatever endings/exit_status.h offers. */
#pragma once

#include "probe.h"

Probe *ending_probe_open(void);
