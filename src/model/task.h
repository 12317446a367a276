/* The record of a process or a thread for one interval. Its strings are raw: whoever prints them
 * cleans them.
 *
 * A record has a reference count, and never changes while it is shared. A writer calls task_edit(),
 * which copies a shared record first. So a process that sleeps keeps one record through any number
 * of snapshots. The counts are not atomic: only the main thread may hold or release a record. */
#pragma once

#include "base/alloc.h"
#include "base/shared_text.h"
#include "model/task_fields.h"
#include "model/usage.h"

/* PIDs are reused; this pair is not. */
typedef struct {
    int32_t pid;
    uint64_t start_ticks;
} TaskKey;

enum { COMMAND_MAX = 128 * 1024 };

typedef struct Task Task;

typedef struct {
    const Task **items;
    size_t count;
    size_t capacity; /* If it is 0, `items` is NULL or one slot that the list does not own. */
} TaskList;

typedef struct {
    EXTRAS_FIELDS(SKIP_ROW, AS_MEMBER)
} Extras;

struct Task {
    uint32_t references; /* Only a process is shared. It owns its threads. */
    bool chosen;         /* By -p or a command, or because there is neither. */
    TaskKey key;
    const Task *process; /* Itself, for a process. */
    TaskList threads;    /* In the order of their IDs. Empty unless something needs them. */
    TASK_FIELDS(SKIP_ROW, AS_MEMBER)
    Usage usage;
    /* The totals of its descendants that have left the snapshot. Only system-wide counting keeps
     * them; otherwise NULL. */
    const Usage *departed;
    const Extras *extras;    /* Or NULL. */
    const Task *only_thread; /* Room for a `threads` of one, which saves an allocation. */
};

static inline bool task_key_equal(TaskKey a, TaskKey b) {
    return a.pid == b.pid && a.start_ticks == b.start_ticks;
}

/* The task's start, in ticks of the boot clock. In a time namespace that can be negative. The
 * kernel then gives an unsigned number of nanoseconds that has wrapped, in hundredths of a second.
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

/* Reading. */

/* Why the values from one source are missing; or NOTE_APPROXIMATE if they may be out of date; or
 * empty. */
Notes task_source_notes(const Task *task, Sources source, bool offline);

/* The structure that has a field of `task_field_table`, whose source must be known. */
const void *task_field_holder(const Task *task, TaskFieldId id, Sources source);

/* The command line or, until that is known and for kernel threads, the name. */
const char *task_command(const Task *task);

static inline const Activity *task_activity(const Task *task, size_t id) {
    return usage_activity(&task->usage, id);
}

static inline const Count *task_count(const Task *task, size_t event) {
    return usage_count(&task->usage, event);
}

/* A time of the interval, with 100 for each thread; 0 if it was not measured. */
double task_rate_percent(const Task *task, size_t activity);
/* On a CPU or waiting for one, as far as that was measured. */
double task_awake_percent(const Task *task);

/* The structure with its fields of SOURCE_SLEEP; NULL if those are missing. */
const Extras *task_sleep(const Task *task);
/* Asleep for a disk, a lock or a process that is itself held up. */
double task_held_up_percent(const Task *task);

/* Ownership. */

/* A record of which nothing is known yet. `process` is NULL for a process. A thread is to be put in
 * its process's `threads`. */
Task *task_new(const Task *process);
/* Returns `process`. */
const Task *task_hold(const Task *process);
/* It accepts NULL. The last release frees the threads too. */
void task_release(const Task *task);
/* An unshared copy, with copies of its threads. `process` is as for task_new(). */
Task *task_copy(const Task *task, const Task *process);

/* Writing. */

/* Returns a record that may be changed, together with its threads. If *process is shared, it is
 * first replaced by a copy. */
static inline Task *task_edit(const Task **process) {
    if ((*process)->references > 1) {
        const Task *shared = *process;
        *process = task_copy(shared, NULL);
        task_release(shared);
    }
    return (Task *)*process;
}

/* Adds them if the task has none. */
Extras *task_edit_extras(Task *task);
/* Makes `departed` a copy of `totals`, which may be NULL. */
void task_set_departed(Task *task, const Usage *totals);
/* Adds all the totals of a descendant that is leaving the snapshot to `departed`. */
void task_add_departed(Task *ancestor, const Task *descendant);
/* For the task and its threads. */
void task_restart_totals(Task *task, double now);

/* Lists. They hold no references. */

/* Starts to bring the part that every walk reads into the cache. */
static inline void task_prefetch(const Task *task) {
    prefetch(task, offsetof(Task, ppid));
    __builtin_prefetch(&task->usage);
}

/* Item `i`, in a walk over thousands: a later one is brought into the cache meanwhile. */
static inline const Task *task_list_walk(const TaskList *list, size_t i) {
    if (i + PREFETCH_AHEAD < list->count)
        task_prefetch(list->items[i + PREFETCH_AHEAD]);
    return list->items[i];
}

void task_list_add(TaskList *list, const Task *task);
void task_list_free(TaskList *list);
