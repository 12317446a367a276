/* Counting on each CPU, where a BPF program adds the counts to whichever thread ran. */
#pragma once

#include "base/error.h"
#include "counters/counting.h"
#include "counters/perf_counter.h"
#include "events/cores.h"

/* The pool, the cores and the snapshot must outlive it. An error gives the cause and the cure. */
Counting *system_wide_open(CounterPool *pool, const Cores *cores, Snapshot *snapshot, Error *error);
