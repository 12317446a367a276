/* Identifies the microarchitecture of a PMU's cores from /proc/cpuinfo. */
#pragma once

#include "events/cpus/uarch.h"

#include <stdbool.h>
#include <stddef.h>

/* `cpus` is the PMU's list of CPUs. On x86 the first record of `cpuinfo` is enough. */
Uarchs cpu_model_uarchs(const char *cpuinfo, const char *pmu, const char *cpus);

/* The name of the first CPU, with the numbers that identify it. */
void cpu_model_describe(const char *cpuinfo, char *out, size_t size);

/* Whether this is a virtual machine. Only x86 reports that. */
bool cpu_model_is_virtual(const char *cpuinfo);
