/* What the user can ask of one process, besides its row. */
#pragma once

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

/* The kernel's numbers. */
typedef enum {
    POLICY_OTHER,
    POLICY_FIFO,
    POLICY_RR,
    POLICY_BATCH,
    POLICY_IDLE = 5,
    POLICY_DEADLINE,
    POLICY_EXT,
    POLICY_COUNT,
} Policy;

extern const char *const policy_names[POLICY_COUNT];

typedef enum {
    CONTROL_SIGNAL, /* It always goes to the whole process, and cannot be read. */
    CONTROL_NICE,   /* A step up or down, which cannot be read either. */
    CONTROL_AFFINITY,
    CONTROL_IO_PRIORITY,
    CONTROL_POLICY,
    CONTROL_KIND_COUNT,
} ControlKind;

typedef struct {
    ControlKind kind;
    int number;
    int priority; /* For a real-time policy. */
    CpuSet cpus;
} Control;

static inline bool cpu_set_has(const CpuSet *set, size_t cpu) {
    return cpu < CPUS_MAX && set->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void cpu_set_toggle(CpuSet *set, size_t cpu) {
    set->words[cpu % CPUS_MAX / 64] ^= (uint64_t)1 << cpu % 64;
}

/* Lines of text about a process, which can be slow to come. */
typedef enum {
    TOPIC_ENVIRONMENT,
    TOPIC_FILES,
    TOPIC_LOCKS,
    TOPIC_BLOCKED_CALLS,
    TOPIC_TRACE, /* What strace says, for as long as the inspection lasts. */
    TOPIC_COUNT
} InspectionTopic;

typedef enum { INSPECTION_RUNNING, INSPECTION_DONE, INSPECTION_FAILED } InspectionState;

typedef struct Inspection Inspection;
