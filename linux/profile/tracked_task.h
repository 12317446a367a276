/* What SampledTasks keeps of each live process and thread. */
#pragma once

#include "profile/off_cpu.h"
#include "profile/sampled_tasks.h"

/* A file in /proc that told nothing is read again after this many rounds. */
enum { ROUNDS_BETWEEN_RETRIES = 10 };

typedef struct {
    ProgramKey key;
    Ancestry ancestry;
    uint64_t start_ticks;
    bool identified; /* Its start has been looked up. */
    char name[COMM_MAX];
    size_t threads;
    MemoryMap *map;
    bool kernel;
    uint32_t gaps, round; /* When its map was started. */
    uint32_t swept_in;    /* The last sweep that marked its code, counted from 1. */
} TrackedProcess;

typedef struct {
    PendingStack *stack; /* Or NULL. */
    uint64_t object, began, ended;
} EndedSleep;

typedef struct {
    pid_t tid;
    TrackedProcess *process;
    char name[COMM_MAX];
    uint32_t exit_round;   /* 0 while it lives. */
    uint32_t gaps;         /* When `off_cpu` was last known to be right. */
    uint64_t run_time;     /* When /proc was last read. */
    uint32_t quiet_rounds; /* Since it last ran. */
    uint64_t site_time;    /* When the site of its sleep was found. */
    uint64_t site_object;  /* The first argument of that call. */
    EndedSleep last_sleep;
    OffCpu off_cpu;
    uint64_t event_ids[]; /* The one event on each ring whose samples count. */
} TrackedThread;

/* Records give no start times, so a process is looked up in /proc at the first call. */
SampledTask tracked_thread_identify(const SampledTasks *tasks, const TrackedThread *thread);
/* The thread's letter in /proc; X if it is gone. */
char tracked_thread_state(const SampledTasks *tasks, const TrackedThread *thread);
