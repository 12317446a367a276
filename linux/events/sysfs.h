/* The kernel's descriptions of its PMUs, and other one-line files. Every path is under `root`,
 * which is "" for this machine. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

#include <stdint.h>

#define SYSFS_PMUS "/sys/bus/event_source/devices"

typedef struct {
    char text[256];
} Line;

/* Reads the first line of a file, without its newline. Leaves it empty on failure. */
bool sysfs_line(Line *line, const char *root, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool sysfs_exists(const char *root, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The names in a directory, sorted. Empty if there is none. */
StringList sysfs_list(const char *root, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The events that a PMU names, without the files that give their units and scales. */
StringList sysfs_events(const char *root, const char *pmu);

/* The value of `perf_event_attr.type` that selects a PMU. */
bool sysfs_type(const char *root, const char *pmu, uint32_t *type);

/* Whether a PMU counts for a socket or a device, and so never for one process. */
bool sysfs_is_uncore(const char *root, const char *pmu);

/* Takes the next range off a list such as "0-7,32-35". */
bool sysfs_next_range(const char **list, unsigned long *first, unsigned long *last);
