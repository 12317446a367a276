/* The probe that counts on each CPU, where a BPF program adds the counts to whichever thread ran.
 */
#pragma once

#include "base/error.h"
#include "counters/perf_counter.h"
#include "events/cores.h"
#include "probe.h"

/* The pool, the cores and the draft must outlive it. An error gives the cause and the cure. */
Probe *system_wide_open(CounterPool *pool, const Cores *cores, Draft *draft, Error *error);
