/* The whole machine for one interval, as an immutable value. A writer fills in a Snapshot of its
 * own as a draft, and snapshot_seal() makes the value that everyone else sees. Nothing changes a
 * sealed snapshot, and anyone on the main thread may hold a reference for as long as they like. */
#pragma once

#include "model/breaks.h"
#include "model/cgroup.h"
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

/* The memory, with the part of ZFS's cache that can be reclaimed moved from `used` to `cache`. */
Memory system_memory(const System *system);

/* When the task started, on the boot clock. */
static inline double system_start_of(const System *system, TaskKey key) {
    return (double)task_key_start(key) * system->tick_seconds;
}

static inline uint64_t system_nanoseconds(const System *system, uint64_t ticks) {
    return ticks * (uint64_t)(system->tick_seconds * 1e9);
}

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
    uint32_t references; /* 0 in a draft. */
    System system;
    TaskList processes;
    const Cgroup
        *cgroups; /* Those that are needed. Sealing puts them in the order of their paths. */
    size_t cgroup_count;
    SampleSets samples;  /* Those that the profiler finished in this interval. */
    double oom_kills;    /* By the kernel in the interval, for any cgroup or the machine. */
    char oom_victim[32]; /* "NAME (PID)" of one that became known in the interval; or empty. */
    char network_obstacle[104]; /* Why SOURCE_NETWORK cannot be had, with the cure; or empty. */
    bool offline;
    bool contained; /* In a PID namespace, which hides some of what keeps the CPUs busy. */
    uint64_t refreshes;
    double now, interval;  /* Steady clock. */
    double timestamp;      /* Seconds since 1970. */
    double totals_since;   /* Steady clock. */
    bool totals_lost;      /* A watched process has ended since then. */
    bool children_ignored; /* A watched process has been seen to ignore SIGCHLD. */

    bool past;        /* Replayed. The next three fields are valid only then. */
    bool selective;   /* Processes that were not selected at the time are left out. */
    Sources measured; /* The sources that were read for every watched process. */
    Breaks breaks;

    bool system_wide; /* Counted system-wide. The next four fields are valid only then. */
    bool counts_lost, waits_for_lost; /* A BPF map was full in the last interval. */
    TaskList processors;              /* For each CPU, all that ran on it, as one task. */
    NeighbourList neighbours;
} Snapshot;

/* Copies the draft's arrays, and holds its records. The caller has the one reference. */
const Snapshot *snapshot_seal(const Snapshot *draft) __attribute__((returns_nonnull));
/* The same for a draft whose lists of tasks hold references. It leaves those lists empty. */
const Snapshot *snapshot_seal_and_release(Snapshot *draft) __attribute__((returns_nonnull));
/* Returns `snapshot`. */
const Snapshot *snapshot_hold(const Snapshot *snapshot);
/* It accepts NULL. */
void snapshot_release(const Snapshot *snapshot);
/* Makes *owner a reference to `snapshot`, and releases the one that it had. */
void snapshot_assign(const Snapshot **owner, const Snapshot *snapshot);

/* Seconds since the task started; NAN if the machine does not say. */
double snapshot_age_of(const Snapshot *snapshot, const Task *task);

/* NULL if it is gone. */
const Task *snapshot_find(const Snapshot *snapshot, TaskKey key);

/* NULL if the snapshot has none with that path. */
const Cgroup *snapshot_cgroup(const Snapshot *snapshot, const char *path);

/* The share of the machine's busy time that went to watched processes while `events` were counted
 * on them, from 0 to 1. */
double snapshot_coverage(const Snapshot *snapshot, const Needs *needs, EventSet events);
