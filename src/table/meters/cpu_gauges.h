/* The gauges of the CPUs' time and of the counters. */
#pragma once

#include "table/meters/meter_table.h"

/* From 0 to 1. Waiting for I/O counts as idle. */
double cpu_busy_share(const Cpu *cpu);

/* The gauge of the CPU at `index` in the snapshot's list. */
Gauge cpu_gauge(size_t index, const GaugeContext *context, MeterStyle style);

void gauge_cpu_average(const MeterClass *meter, const GaugeContext *context, Gauge *gauge);
void gauge_counters(const MeterClass *meter, const GaugeContext *context, Gauge *gauge);
