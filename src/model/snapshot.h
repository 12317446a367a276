/* The whole machine as of one refresh. Only its feed writes it; all others get it const. */
#pragma once

#include "model/breaks.h"
#include "model/needs.h"

typedef enum {
    TIME_NICE,
    TIME_USER,
    TIME_SYSTEM,
    TIME_INTERRUPT,
    TIME_STEAL,
    TIME_IDLE,
    TIME_KIND_COUNT
} TimeKind;

typedef struct {
    int32_t number;
    uint64_t ticks[TIME_KIND_COUNT]; /* Since boot. */
    double shares[TIME_KIND_COUNT];  /* Of the last interval, from 0 to 1. */
    /* The part of the idle time in which a task waited for storage. */
    uint64_t iowait_ticks;
    double iowait_share;
} Cpu;

typedef struct {
    const Cpu *items;
    size_t count;
} CpuList;

/* Bytes. */
typedef struct {
    uint64_t total, used, buffers, cache;
    uint64_t swap_total, swap_used;
} Memory;

typedef enum { PRESSURE_CPU, PRESSURE_MEMORY, PRESSURE_IO, PRESSURE_COUNT } Pressure;

typedef struct {
    Cpu all_cpus;
    CpuList cpus;  /* Those that are online. */
    Memory memory; /* As the kernel has it: see system_memory(). */
    MachineFigures machine;
    double load[3];
    double uptime, boot_time; /* Seconds, and seconds since 1970. */
    double boot_clock;   /* Seconds on the clock of start times. A container may fake `uptime`. */
    double busy_seconds; /* CPU time that went to tasks in the last interval. */
    double tick_seconds;
    double pressure[PRESSURE_COUNT]; /* The share of the last interval in which some task waited. */
    Notes pressure_notes;
    uint32_t running;
} System;

/* With what ZFS can give back as cache, if that has been read. */
Memory system_memory(const System *system);

/* When the task started, on the boot clock. */
static inline double system_start_of(const System *system, TaskKey key) {
    return (double)task_key_start(key) * system->tick_seconds;
}

static inline uint64_t system_nanoseconds(const System *system, uint64_t ticks) {
    return ticks * (uint64_t)(system->tick_seconds * 1e9);
}

/* The CPU seconds of a cgroup and its descendants in the last interval, by its own account. */
typedef struct {
    const char *path;
    double seconds;
} CgroupTime;

/* The most that two processes' CPUs have in common. */
typedef enum { CLOSE_CPU, CLOSE_CORE, CLOSE_CACHE, CLOSE_NOT } Closeness;

typedef struct {
    const Task *process;
    double held; /* The seconds for which it had the CPU while the focus waited for that. */
    Closeness closeness;
} Neighbour;

/* Who ran near one process in the last interval. */
typedef struct {
    TaskKey focus; /* Zero until there is a list. */
    const Neighbour *items;
    size_t count;
} NeighbourList;

typedef struct {
    System system;
    TaskList processes;
    const CgroupTime *cgroups; /* Only if they are needed. */
    size_t cgroup_count;
    bool offline;
    bool contained; /* In a PID namespace, which hides some of what keeps the CPUs busy. */
    uint64_t refreshes;
    double now, interval;  /* Steady clock. */
    double timestamp;      /* Seconds since 1970. */
    double totals_since;   /* Steady clock. */
    bool totals_lost;      /* A watched process has ended since then. */
    bool children_ignored; /* A watched process has been seen to ignore SIGCHLD. */

    bool past;        /* It comes from history, and the rest apply. */
    bool selective;   /* Processes that were not watched then are left out. */
    Sources measured; /* Were read of every watched process. */
    Breaks breaks;

    bool system_wide; /* It was counted that way. Only then do the rest mean anything. */
    bool counts_lost, waits_for_lost; /* In the last interval, for want of room in the kernel. */
    TaskList processors;              /* For each CPU, all that ran on it, as one task. */
    NeighbourList neighbours;
} Snapshot;

/* The one way to a task that can be written: it takes the snapshot that only a feed holds. */
Task *snapshot_edit(Snapshot *snapshot, const Task *task);

/* Totals start again from the last refresh. */
void snapshot_restart_totals(Snapshot *snapshot);

/* Seconds since the task started; NAN if the machine does not say. */
double snapshot_age_of(const Snapshot *snapshot, const Task *task);

/* NULL if it is gone. */
const Task *snapshot_find(const Snapshot *snapshot, TaskKey key);

/* The share of the machine's busy time that went to watched processes while `events` were counted
 * on them, from 0 to 1. */
double snapshot_coverage(const Snapshot *snapshot, EventSet events, ThreadRows threads);
