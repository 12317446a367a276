/* The layout of the maps that the BPF program in kernel/ shares with user space. Most exist twice,
 * as two sides: the program adds the current interval to one while user space empties the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SIDES = 2,
    /* A slot holds one perf event, on every CPU. A map entry holds one chunk of slots. */
    CHUNK_SLOTS = 8,
    CHUNKS = 8,
    SLOTS = CHUNKS * CHUNK_SLOTS,
    KERNEL_COMM_SIZE = 16,
    CPU_WORDS = 8, /* The words in a mask of CPUs. Higher CPU numbers wrap around. */
    SLICES_KEPT = 8,
    EVENT_TEXT_SIZE = 384,
};

/* The statistics that the kernel keeps for each thread. Times are in nanoseconds. */
typedef enum {
    STAT_RUN_TIME,
    /* User and system time are sampled at timer ticks, so only their ratio is of use. */
    STAT_USER_TIME,
    STAT_SYSTEM_TIME,
    STAT_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_SWITCHES,
    STAT_READ_BYTES,
    STAT_WRITE_BYTES,
    STAT_WAIT_TIME,
    STAT_COUNT,
} SchedStat;

/* As the kernel's bpf_perf_event_value. */
typedef struct {
    uint64_t count, enabled, running;
} SlotReading;

#define SLOT_UNREAD UINT64_MAX /* In `enabled`: the next reading only sets the baseline. */

typedef enum {
    THREAD_ALIVE,
    THREAD_DEAD,
    THREAD_LAST_DEAD, /* Dead, and every other thread of its process has begun to exit. */
} ExitStage;

/* Some kernels leave a context switch unreported. This says what was lost by that, from least to
 * most. A time slice is one stay of a thread on a CPU. */
typedef enum {
    GAP_NONE,
    GAP_MIXED_COUNTS,  /* A slice began unseen, so its counts include the previous thread's. */
    GAP_MISSING_STATS, /* The same, and its statistics are missing. */
    GAP_LOST_SLICE,    /* A slice ended unseen, so all of it is missing. */
} SwitchGap;

typedef struct {
    uint64_t started; /* Nanoseconds since boot. */
    uint32_t tid;
    uint16_t core_type, chunk;
} ThreadKey;

/* What one thread gained in one interval, on one core type. Chunks after the first fill in only the
 * process and the slots. */
typedef struct {
    uint64_t process_started;
    uint64_t leader_address; /* Of the task_struct of the main thread; or 0. */
    uint32_t pid;
    uint16_t cpu : 14, exit_stage : 2;
    uint8_t gap;    /* A SwitchGap. It has a byte of its own, since another CPU may write it. */
    uint8_t missed; /* The slots that could not be read for some of its time. */
    char comm[KERNEL_COMM_SIZE];
    uint64_t stats[STAT_COUNT];
    /* Totals since the thread started, because they also rise while it is off the CPU. */
    uint64_t waited, migrations;
    uint64_t cpus[CPU_WORDS];
    SlotReading slots[CHUNK_SLOTS];
} ThreadSums;

/* The sums of all tasks of one CPU, except the idle task. */
typedef struct {
    uint64_t stats[STAT_COUNT];
    uint64_t missed;
    uint64_t overflows; /* How often the map had no room. */
    uint64_t gap;
    SlotReading slots[SLOTS];
} CpuSums;

/* Whether the map `thread_sums` had room for a thread. */
typedef enum { PLACED_IN_MAP, PLACED_NOWHERE, PLACEMENT_COUNT } Placement;

typedef struct {
    uint64_t nanoseconds;
    uint32_t pid, padding;
    char comm[KERNEL_COMM_SIZE];
} TimeSlice;

/* The `pid` of a slice whose thread is not known, because of a gap. */
enum { PID_UNKNOWN = INT32_MAX };

/* The thread that was last seen to get a CPU. */
typedef struct {
    uint64_t address;
    uint64_t started, process_started;
    uint32_t tid, pid;
    char comm[KERNEL_COMM_SIZE];
} CurrentThread;

typedef struct {
    /* User space sets these three. */
    _Alignas(64) uint64_t slots_in_use;
    uint32_t core_type;
    uint32_t tracks_waits;

    uint32_t side;
    uint32_t slice;
    CurrentThread current;
    /* The current thread's statistics at the start of its slice, and their gains since. */
    uint64_t baseline[STAT_COUNT], gains[STAT_COUNT];
    uint64_t gap; /* The SwitchGap of the slice that is being added. */
    SlotReading last[SLOTS];
    TimeSlice slices[SLICES_KEPT]; /* A ring of the last slices. `slice` counts them. */
    CpuSums totals[SIDES][PLACEMENT_COUNT];
    uint64_t lost_events, lost_waits; /* Entries that found their map full. Never reset. */
    uint64_t per_cpu_offset;          /* See find_per_cpu_offset(). */
    bool has_per_cpu_offset;
} CpuState;

/* Thread `tid` of process `pid` waited while process `blocker` had the CPU. The map's value is a
 * TimeSlice. */
typedef struct {
    uint32_t pid, tid, blocker;
} WaitKey;

typedef enum { PROCESS_EXEC, PROCESS_EXIT } ProcessEventKind;

typedef struct {
    uint64_t started;
    uint32_t pid, kind;
} ProcessEventKey;

/* An exec or an exit, with what /proc cannot tell once the process is gone. An exec sets only the
 * text. */
typedef struct {
    uint64_t peak_pages;
    uint32_t ppid, uid, tty;
    int16_t priority, nice;
    uint16_t length;
    bool cut; /* The text did not fit. */
    bool kernel, in_parents_cgroup;
    char comm[KERNEL_COMM_SIZE];
    /* At an exec, the arguments. At an exit, the parts of the cgroup's path, last first. Each ends
     * with a 0. */
    char text[EVENT_TEXT_SIZE];
} ProcessEvent;

enum {
    STATUS_BATCH = 64,
    CHILD_SIGNAL = 17,
    /* With more CPUs than this, adding up their parts of a count of pages costs more than it saves.
     */
    SUMMED_CPUS_MAX = 32,
};

/* The main thread and the memory of a living process, in the kernel's own units. */
typedef struct {
    /* User space sets these three, and zeroes the rest. */
    uint64_t address, started;
    uint32_t pid;

    bool valid; /* The rest means nothing without this. */
    bool ignores_children;
    bool has_exact_pages; /* `resident_pages` and `shared_pages` are known. */
    uint32_t state, flags, ppid, uid, tty, threads, cpu;
    int16_t priority, nice;
    char comm[KERNEL_COMM_SIZE];
    uint32_t exec_mark; /* Changes during each exec. */
    uint64_t run_time;  /* Of the main thread, and of the threads that have ended. */
    uint64_t child_minor_faults, child_user_time, child_system_time;
    uint64_t virtual_pages, resident_pages, shared_pages;
    uint64_t rough_pages; /* The resident pages, as `stat` counts them. */
} TaskStatus;

typedef enum { REQUEST_FLUSH, REQUEST_STATUSES } SchedRequestKind;

typedef struct {
    uint64_t kind, argument;
} SchedRequest;
