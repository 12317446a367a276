/* The PMUs that sit in the CPU's cores: one, or on a hybrid CPU one for each type of core. */
#pragma once

#include "base/buffer.h"
#include "events/cpus/uarch.h"
#include "events/sysfs.h"
#include "model/event.h"

typedef struct {
    char name[64];
    Line cpus; /* Its list of CPUs; empty if it serves them all. */
    uint32_t type;
    Uarchs uarchs;
} Core;

/* If `count` is 0, items[0] is an unknown core, on which generic events may still be tried. */
typedef struct {
    Core items[CORE_TYPES_MAX];
    size_t count;
    bool hybrid;  /* The kernel has several core PMUs, though some may have no CPU. */
    bool virtual; /* This is a virtual machine. Only x86 reports that. */
} Cores;

void cores_discover(const char *root, Cores *cores);

/* Reads /proc/cpuinfo: all of it if `whole`, or else at least the first CPU's record. */
void cores_read_cpuinfo(const char *root, bool whole, Buffer *out);

/* Every core type. Never empty. */
CoreTypes cores_all(const Cores *cores);

/* Returns a generic or raw code with the PMU of one core type selected. */
EventCode cores_code_for(const Cores *cores, size_t core_type, EventCode code);
