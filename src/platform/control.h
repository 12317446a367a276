/* Acting on a task. Each call checks first that its PID still means the same task. */
#pragma once

#include "base/error.h"
#include "model/task.h"

enum { CPUS_MAX = 8192 };

typedef struct {
    int32_t process;
    TaskKey key;
    bool one_thread; /* Otherwise all threads of the process are changed. */
} Target;

typedef struct {
    uint64_t words[CPUS_MAX / 64];
} CpuSet;

/* An I/O priority is its class times IO_CLASS_STEP, plus its level. */
enum { IO_CLASS_STEP = 1 << 13, IO_LEVELS = 8 };
typedef enum { IO_CLASS_NONE, IO_CLASS_REAL_TIME, IO_CLASS_BEST_EFFORT, IO_CLASS_IDLE } IoClass;

static inline bool cpu_set_has(const CpuSet *set, size_t cpu) {
    return cpu < CPUS_MAX && set->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpu_set_toggle(CpuSet *set, size_t cpu) {
    set->words[cpu % CPUS_MAX / 64] ^= (uint64_t)1 << cpu % 64;
}

/* A signal always goes to the whole process. */
bool control_signal(const Target *target, int signal_number, Error *error);
bool control_renice(const Target *target, int step, Error *error);
bool control_get_affinity(const Target *target, CpuSet *cpus, Error *error);
bool control_set_affinity(const Target *target, const CpuSet *cpus, Error *error);
bool control_get_io_priority(const Target *target, int *priority, Error *error);
bool control_set_io_priority(const Target *target, int priority, Error *error);
