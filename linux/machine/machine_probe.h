/* The probe for the figures of the meters, besides those of CPUs and memory. */
#pragma once

#include "probe.h"

Probe *machine_probe_open(void);
