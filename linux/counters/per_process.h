/* The probe that counts with PerfCounters, which are made and deleted for each process as they are
 * needed. */
#pragma once

#include "counters/perf_counter.h"
#include "probe.h"

/* The pool must outlive it. */
Probe *per_process_open(CounterPool *pool);
