/* Parsers for the small files of /proc and /sys that the meters show. No I/O. */
#pragma once

#include "model/machine.h"

/* Each sets its facet's figures, or fails and leaves them alone. */
bool parse_arcstats(const char *text, Value figures[FIGURE_COUNT]);
bool parse_zswap(const char *meminfo, Value figures[FIGURE_COUNT]);
bool parse_file_nr(const char *text, Value figures[FIGURE_COUNT]);

/* The line `some` or `full` of a file in `pressure`. */
bool parse_stalls(const char *text, const char *line, Value averages[STALL_WINDOWS]);

typedef struct {
    double charge; /* From 0 to 1. */
    double energy; /* When it is full, in microwatt-hours; 0 if it does not say. */
    int flow;      /* As FIGURE_BATTERY_FLOW. */
} Battery;

/* A power supply's `uevent`. Fails for an empty bay, and for the battery of a mouse or the like. */
bool parse_battery(const char *text, Battery *battery);

/* Parses the next processor in `cpuinfo` that has a speed, and moves `text` past it. */
bool parse_next_cpu_speed(const char **text, uint64_t *cpu, double *hertz);
