/* What the kernel saw of an interval, under system-wide counting: who ran, and what /proc can no
 * longer say of those that have ended. */
#pragma once

#include "model/task.h"

enum { SCHED_COMM_SIZE = 16 };

/* One thread's interval. */
typedef struct {
    TaskKey key;
    char comm[SCHED_COMM_SIZE];
    int32_t processor;
    bool dead;
    bool incomplete; /* The kernel left some of its switches unreported. */
    /* Gains, in the units of Entry.raw. ACTIVITIES_OFF_CPU are counted from its start instead. */
    uint64_t amounts[ACTIVITY_COUNT];
    const Task *task; /* The scanner's answer; NULL if the thread has no row. */
} ThreadDelta;

/* These rise while a thread is off the CPU too, so /proc keeps them for as long as it can. */
enum { ACTIVITIES_OFF_CPU = 1 << ACTIVITY_WAIT | 1 << ACTIVITY_MIGRATIONS | 1 << ACTIVITY_BLOCKED };

/* A process that ran. PID 0 stands for all that the kernel had no room for. */
typedef struct {
    TaskKey key;
    /* In nanoseconds since boot. Processes that get one PID within a clock tick have the same key,
     * and so are added up as one. This is then the start of the last of them. */
    uint64_t started;
    ThreadDelta *stints;
    size_t stint_count;
    bool finished;    /* None of its threads will do any more work. */
    const Task *task; /* The scanner's answer; NULL if it is hidden from us. */
} ProcessDelta;

/* What was noted at a process's last exec and at its exit. */
typedef struct {
    uint64_t started; /* In nanoseconds since boot. */
    char *command;    /* NULL if it has had no exec of late. */
    uint32_t program_start, program_end;
    bool just_execed;

    bool exited; /* Without this, the rest means nothing. */
    char comm[SCHED_COMM_SIZE];
    char *cgroup; /* NULL if it was too long. */
    bool in_parents_cgroup, kernel;
    int32_t ppid, priority, nice;
    uint32_t uid, tty;
    uint64_t peak_pages;
    uint64_t reported; /* The scanner's: the start of the last process to have had its last row. */
} ExitRecord;

typedef struct SchedReport SchedReport;

struct SchedReport {
    double at;             /* The end of the interval, on the steady clock. */
    ProcessDelta *runners; /* In the order of their PIDs. */
    size_t runner_count;
    bool lossy;         /* Some who ran may be missing. */
    Activities lacking; /* What this kernel does not count. */
    /* NULL if nothing is known. Call it only after /proc has been read: it then knows of every
     * process that was no longer there. */
    ExitRecord *(*recall)(SchedReport *report, TaskKey process);
};
