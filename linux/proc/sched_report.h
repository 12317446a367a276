/* What BPF saw of one interval under system-wide counting: which tasks ran, what they did, and what
 * /proc can no longer say of those that have ended. It is plain data, which counters/system/ fills
 * in and sched_merge.c merges into the scanner's entries. */
#pragma once

#include "base/map.h"
#include "proc/entry.h"
#include "proc/parse/parse.h"

enum { SCHED_COMM_SIZE = 16 };

/* What one thread did in the interval. */
typedef struct {
    TaskKey key;
    char comm[SCHED_COMM_SIZE];
    int32_t processor;
    bool dead;
    bool incomplete; /* The kernel left some of its switches unreported. */
    /* Gains, in the units of Entry.raw. ACTIVITIES_OFF_CPU are counted from its start instead. */
    uint64_t amounts[ACTIVITY_COUNT];
    Entry *entry; /* Set by the merge. NULL if the thread has no row. */
} ThreadDelta;

/* These also rise while a thread is off the CPU, so they are read from /proc while the thread
 * lives. */
enum { ACTIVITIES_OFF_CPU = 1 << ACTIVITY_WAIT | 1 << ACTIVITY_MIGRATIONS | 1 << ACTIVITY_BLOCKED };

/* What /proc would have said of a living process just after the interval ended. */
typedef struct {
    /* It lacks the faults and ticks, which the deltas replace, and `image`, which depends on the
     * reader's rights. */
    ProcStat stat;
    uint32_t exec_mark; /* Changes during each exec. */
    uint64_t cpu_clock; /* 0 for a process with several threads. */
    uint32_t uid;
    bool has_memory; /* The next two are known, exact to the page. */
    uint64_t resident_bytes, shared_bytes;
} ProcessStatus;

/* A process that ran. PID 0 stands for all the threads that found no room in the BPF map. */
typedef struct {
    TaskKey key;
    /* In nanoseconds since boot. Processes that get one PID within a clock tick have the same key,
     * and so are added up as one. This is then the start of the last of them. */
    uint64_t started;
    ThreadDelta *threads;
    size_t thread_count;
    const ProcessStatus *status; /* NULL if only /proc can describe it. */
    bool finished;               /* None of its threads will do any more work. */
    Entry *entry;                /* Set by the merge. NULL if /proc hides the process. */
} ProcessDelta;

/* What BPF recorded at a process's last exec and at its exit. */
typedef struct {
    uint64_t started; /* In nanoseconds since boot. */
    uint32_t age;     /* Refreshes since its last event. */
    char *command;    /* NULL unless it has called exec in the last few refreshes. */
    uint32_t program_start, program_end;
    bool just_execed;

    bool exited; /* The fields below are valid only if this is set. */
    char comm[SCHED_COMM_SIZE];
    char *cgroup; /* NULL if it was too long. */
    bool in_parents_cgroup, kernel;
    int32_t ppid, priority, nice;
    uint32_t uid, tty;
    uint64_t peak_pages;
    /* Set by the merge: `started` of the last process with this key that has had its last row. */
    uint64_t reported;
} ExitRecord;

typedef struct {
    double at;               /* The end of the interval, on the steady clock. */
    ProcessDelta *processes; /* In the order of their PIDs. */
    size_t process_count;
    bool lossy;         /* Some tasks that ran may be missing. */
    Activities lacking; /* What this kernel does not count. */
    Map exit_records;   /* By exit_record_slot(). Filled in after the scanner has read /proc. */
    /* Set by the scanner: `hidepid` hides other users' processes, so the report must not reveal
     * them. */
    bool others_hidden;
} SchedReport;

static inline uint64_t exit_record_slot(TaskKey process) {
    enum { PID_BITS = 22 }; /* The kernel's limit. */
    return process.start_ticks << PID_BITS | (uint64_t)process.pid;
}
