/* From the kernel's charges to the scanner's runners and stints. No I/O. */
#pragma once

#include "counters/system/program.h"
#include "proc/sched_report.h"

typedef struct {
    const ChargeKey *key;
    const Charge *charge;
} ChargeLine;

/* Zero-initialise it. What it holds lasts as long as the page. */
typedef struct {
    ChargeLine *lines; /* By process, and then by thread. */
    size_t line_count, line_capacity;
    ThreadDelta *stints;
    size_t stint_count, stint_capacity;
    size_t *first_lines; /* For each stint, and one more for the end. */
    size_t first_capacity;
    ProcessDelta *runners;
    size_t runner_count, runner_capacity;
} Stints;

typedef struct {
    const ChargeLine *first, *end;
} ChargeLines;

/* `rest`, if not NULL, is what found no room in the map. It becomes a runner with no lines. */
void stints_read(Stints *stints, Page page, const CpuCharge *rest, TaskKey rest_key,
                 uint64_t tick_nanoseconds);

/* The charges of `count` stints in a row. */
ChargeLines stints_lines(const Stints *stints, const ThreadDelta *first, size_t count);

/* The last to have this PID; or NULL. */
const ProcessDelta *stints_find(const Stints *stints, int32_t pid);

/* Adds figures to the amounts of the activities that they stand for, ACTIVITIES_OFF_CPU apart. */
void stints_add_figures(uint64_t amounts[ACTIVITY_COUNT], const uint64_t figures[GAIN_COUNT]);

/* The activities that go without these figures, given as a bit for each. */
Activities stints_lacking(unsigned figures);

void stints_free(Stints *stints);
