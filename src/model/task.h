/* A process or a thread, as of the last refresh. Its strings are raw: whoever prints them cleans
 * them. */
#pragma once

#include "base/alloc.h"
#include "model/count.h"
#include "model/extras.h"

/* The files under /proc/PID. */
typedef enum {
    SOURCE_STAT = 1 << 0,
    SOURCE_OWNER = 1 << 1,
    SOURCE_STATM = 1 << 2,
    SOURCE_SWAP = 1 << 3,
    SOURCE_CGROUP = 1 << 4,
    SOURCE_OOM = 1 << 5,
    SOURCE_EXE = 1 << 6,
    SOURCE_COMMAND = 1 << 7,
    SOURCE_WCHAN = 1 << 8,
    SOURCE_SYSCALL = 1 << 9,
    SOURCE_WAIT = 1 << 10,
    SOURCE_SWITCHES = 1 << 11,
    SOURCE_MIGRATIONS = 1 << 12,
    SOURCE_IO = 1 << 13,
    SOURCE_WAITS_FOR = 1 << 14, /* Not a file: system-wide counting knows it. */
    SOURCE_ACCOUNTS = 1 << 16,  /* From here on they fill a task's extras. */
    SOURCE_SEGMENTS = 1 << 17,
    SOURCE_PROPORTIONAL = 1 << 18,
    SOURCE_IO_TOTALS = 1 << 19,
    SOURCE_IO_PRIORITY = 1 << 20,
    SOURCE_DIRECTORY = 1 << 21,
    SOURCE_CONTAINER = 1 << 22,
    SOURCE_SECURITY = 1 << 23,
    SOURCE_REPLACED = 1 << 24,
    SOURCE_END = 1 << 25, /* Past the last. */
} Source;

enum {
    SOURCES_ALL = SOURCE_END - 1,
    /* The same for all threads of a process, so only the process holds them. */
    SOURCES_SHARED = SOURCE_OWNER | SOURCE_STATM | SOURCE_SWAP | SOURCE_CGROUP | SOURCE_OOM |
                     SOURCE_EXE | SOURCE_COMMAND | SOURCE_SEGMENTS | SOURCE_PROPORTIONAL |
                     SOURCE_DIRECTORY | SOURCE_CONTAINER | SOURCE_SECURITY | SOURCE_REPLACED,
    /* Their reads can block, so they come in the background. */
    SOURCES_SLOW = SOURCE_COMMAND | SOURCE_PROPORTIONAL,
    /* Read for each thread, and summed as deltas. */
    SOURCES_SUMMED = SOURCE_WAIT | SOURCE_SWITCHES | SOURCE_MIGRATIONS | SOURCE_IO,
    /* Out of date as soon as the task runs, and so unknown until they are read again. */
    SOURCES_FLEETING = SOURCE_STATM | SOURCE_SWAP | SOURCE_OOM | SOURCE_WCHAN | SOURCE_SYSCALL |
                       SOURCE_ACCOUNTS | SOURCE_SEGMENTS | SOURCE_IO_TOTALS,
};

typedef uint32_t Sources; /* A set of Source. */
_Static_assert(SOURCES_ALL == (Sources)SOURCES_ALL, "a Sources has a bit for each Source");

/* What /proc counts. Times are in seconds, I/O in bytes. */
typedef enum {
    ACTIVITY_CPU,
    ACTIVITY_FAULTS,
    ACTIVITY_MAJOR_FAULTS,
    ACTIVITY_SYSTEM, /* The part of ACTIVITY_CPU in kernel mode. */
    ACTIVITY_WAIT,
    ACTIVITY_SWITCHES,
    ACTIVITY_MIGRATIONS,
    ACTIVITY_READ,
    ACTIVITY_WRITE,
    ACTIVITY_BLOCKED,   /* In state D. It is an estimate, and comes with SOURCE_WAIT. */
    ACTIVITY_THROTTLED, /* The part of ACTIVITY_WAIT that is due to a cgroup's quota. */
    ACTIVITY_COUNT,
    ACTIVITY_FIRST_SUMMED = ACTIVITY_WAIT,       /* From here on they come from SOURCES_SUMMED. */
    ACTIVITY_FIRST_DERIVED = ACTIVITY_THROTTLED, /* The feed adds these after the scan. */
} ActivityId;

typedef struct {
    double delta, total;
    Notes notes, total_notes;
} Activity;

typedef uint16_t Activities; /* Bit i stands for activity i. */
_Static_assert(ACTIVITY_COUNT <= 8 * sizeof(Activities), "an Activities has a bit for each one");

/* PIDs are reused; this pair is not. */
typedef struct {
    int32_t pid;
    uint64_t start_ticks;
} TaskKey;

enum { COMM_MAX = 64, COMMAND_MAX = 128 * 1024 };

/* Whether what it runs has since been deleted from the disk, as an upgrade does. */
typedef enum { REPLACED_NOTHING, REPLACED_LIBRARY, REPLACED_PROGRAM } Replaced;

typedef struct Task Task;

typedef struct {
    const Task **items;
    size_t count, capacity;
} TaskList;

struct Task {
    TaskKey key;
    const Task *process; /* Itself, for a process. */
    TaskList threads;    /* In the order of their IDs. Empty unless something needs them. */

    bool chosen;  /* By -p or a command, or because there is neither. */
    bool watched; /* Chosen, and of the right user. Nothing but `stat` is read for the others. */
    bool kernel;
    bool summary;          /* Stands for a command and all its descendants, after it has ended. */
    bool ran, born, ended; /* In the last interval. An ended task stays for one refresh. */
    bool execed;           /* In the last interval too. */
    bool exiting;          /* It has begun to, and may take a while over freeing its memory. */
    /* It has reaped children, all or the last of whose work no refresh saw: in the last interval,
     * or since its totals began. */
    bool lost_children, ever_lost_children;
    bool ended_unseen; /* For a summary: pmutop was stopped, so `seconds` is too long. */
    Sources known, denied, absent; /* What has been read, and what could not be. */

    char state[2];
    uint8_t replaced; /* A Replaced. */
    int32_t thread_count;
    const char *waits_for; /* Its own: who most had the CPU while it waited. */
    /* Counting system-wide, the totals of its descendants that have left the snapshot; or NULL. */
    const Task *departed;

    EventSet counted; /* The events in `counts`, which holds them in rising order. */
    const Count *counts;
    EventSet gaps; /* It ran without counters for these after its totals began. */
    /* Why the other events are missing; empty while it sleeps, since 0 is then true. */
    Notes uncounted;

    double read_at;         /* The end of the last interval, on the steady clock. */
    double seconds;         /* The wall-clock time that the activities' deltas cover. */
    double counted_since;   /* When its totals began, on the steady clock. */
    const Activity *summed; /* From ACTIVITY_FIRST_SUMMED on. Few screens need them: or NULL. */
    Activity activities[ACTIVITY_FIRST_SUMMED];

    /* What follows is read for few tasks in a refresh. */
    char comm[COMM_MAX];
    int32_t ppid, priority, nice, oom_score;
    int32_t processor; /* Negative if the kernel does not say. */
    uint32_t uid;
    uint32_t program_start, program_end; /* Where the program's own name is in `command`. */
    uint64_t virtual_bytes, resident_bytes, shared_bytes, swapped_bytes;
    double cpu_seconds;
    const char *user, *tty;                               /* These belong to the feed. */
    const char *command, *exe, *cgroup, *wchan, *syscall; /* These to the task. */
    const Extras *extras;                                 /* Or NULL. */
};

static inline bool task_key_equal(TaskKey a, TaskKey b) {
    return a.pid == b.pid && a.start_ticks == b.start_ticks;
}

/* Its start in ticks of the boot clock. In a time namespace that can be negative, and the kernel
 * then gives it as an unsigned number of nanoseconds that has wrapped, in hundredths of a second.
 */
static inline int64_t task_key_start(TaskKey key) {
    const int64_t wrap = (int64_t)(UINT64_MAX / 10000000 + 1);
    const int64_t ticks = (int64_t)(key.start_ticks % (uint64_t)wrap);
    return ticks > wrap / 2 ? ticks - wrap : ticks;
}

static inline bool task_is_thread(const Task *task) {
    return task->process != task;
}

/* A hash key that tells a process from its main thread, but not from a later one with its ID. */
static inline uint64_t task_slot(const Task *task) {
    return (uint64_t)task->key.pid * 2 + task_is_thread(task);
}

/* Sets up a task of which nothing is known yet. `process` is NULL for a process. */
void task_init(Task *task, const Task *process);
/* Frees what the task points to, but not its threads themselves. */
void task_release(Task *task);

/* Makes one of a task's own strings a copy of `text`. */
void task_set_text(const char **field, const char *text);

Extras *task_own_extras(Task *task);

/* Why the values from one source are missing; empty if they are not. */
Notes task_source_notes(const Task *task, Sources source, bool offline);

/* The command line or, until that is known and for kernel threads, the name. */
const char *task_command(const Task *task);

/* NULL if the event has never had a counter on this task. */
const Count *task_count(const Task *task, size_t event);
/* The notes of such an event's delta, or of its total. */
Notes task_uncounted_notes(const Task *task, size_t event, bool total);
Count *task_add_count(Task *task, size_t event);
void task_keep_counts(Task *task, EventSet events);

const Activity *task_activity(const Task *task, size_t id);
Activity *task_edit_activity(Task *task, size_t id);
/* Adds an interval. `ran` says that a missing delta leaves a gap in the total. */
void task_add_interval(Task *task, size_t id, double delta, Notes notes, bool ran);
void task_restart_totals(Task *task, double now);
/* Adds all the totals of a descendant that is leaving the snapshot to `departed`. */
void task_bequeath(Task *heir, const Task *descendant);

/* Starts to bring the part that every refresh reads into the cache. */
static inline void task_prefetch(const Task *task) {
    prefetch(task, offsetof(Task, activities[ACTIVITY_CPU + 1]));
}

/* Item `i`, in a walk over thousands: a later one is brought into the cache meanwhile. */
static inline const Task *task_list_walk(const TaskList *list, size_t i) {
    if (i + PREFETCH_AHEAD < list->count)
        task_prefetch(list->items[i + PREFETCH_AHEAD]);
    return list->items[i];
}

void task_list_add(TaskList *list, const Task *task);
void task_list_free(TaskList *list);
