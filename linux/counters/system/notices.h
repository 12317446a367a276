/* Keeps the kernel's notices of execs and exits until the scanner has had the charges that go with
 * them. No I/O. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "counters/system/program.h"
#include "proc/sched_report.h"

enum { NOTICE_AGES = 3 }; /* Refreshes. */

/* Zero-initialise it. */
typedef struct {
    Map by_age[NOTICE_AGES];
    Buffer scratch;
} Notices;

/* Once a refresh. It forgets the oldest. */
void notices_read(Notices *notices, Page page, uint64_t tick_nanoseconds);

/* NULL if there are none. */
ExitRecord *notices_find(const Notices *notices, TaskKey process);

void notices_free(Notices *notices);
