/* A machine that changes at random, and a comparison of all that can be shown of two snapshots. */
#pragma once

#include "model_support.h"

#include "history/replay.h"
#include "history/ring.h"
#include "history/schema.h"

enum { ADDED_EVENT = EVENT_BUILTIN_COUNT };

typedef struct {
    uint64_t seed;
    Snapshot snapshot; /* A draft, whose lists hold references. */
    const Snapshot *sealed;
    Cpu cpus[3];
    Cgroup cgroups[2];
    Events events;
    Needs needs;
    CountingSupport support;
    int32_t last_pid;
} Drifter;

static inline uint32_t pick(Drifter *drifter, uint32_t limit) {
    return random_below(&drifter->seed, limit);
}

/* Of every form that the format has. */
static inline double pick_amount(Drifter *drifter) {
    const double whole = (double)pick(drifter, 1U << 30) * pick(drifter, 3000);
    const double amounts[] = {0, pick(drifter, 9), whole, whole / 1e9, whole / 7e3, whole * 1e9};
    return amounts[pick(drifter, LENGTH(amounts))];
}

static inline Notes pick_notes(Drifter *drifter) {
    return pick(drifter, 4) ? 0 : 1U << pick(drifter, NOTE_COUNT);
}

static inline const char *pick_text(Drifter *drifter) {
    static const char *const texts[] = {"", "sh", "/usr/bin/cc -O2", "\x1b[2J\xff", "é", "/a/b"};
    return texts[pick(drifter, LENGTH(texts))];
}

/* What must come back from history. These lists are written by hand, and not taken from the schema,
 * so that a row that the schema lacks or has wrong shows as a difference. */

/* clang-format off */
#define TASK_MEMBERS(M)                                                                            \
    M(FLAG, kernel) M(FLAG, born) M(FLAG, ended) M(FLAG, execed) M(FLAG, exiting) M(FLAG, ran)     \
    M(FLAG, lost_children) M(FLAG, ever_lost_children) M(FLAG, ended_unseen) M(FLAG, summary)      \
    M(SOURCES, known) M(SOURCES, denied) M(SOURCES, absent) M(CHARS, state) M(CHARS, comm)         \
    M(BITS, key.pid) M(BITS, key.start_ticks) M(BITS, replaced) M(BITS, ppid) M(BITS, priority)    \
    M(BITS, nice) M(BITS, thread_count) M(BITS, processor) M(BITS, oom_score) M(BITS, uid)         \
    M(BITS, program_start) M(BITS, program_end) M(BITS, virtual_bytes) M(BITS, resident_bytes)     \
    M(BITS, shared_bytes) M(BITS, swapped_bytes) M(SECONDS, cpu_seconds) M(SECONDS, counted_since) \
    M(TEXT, user) M(TEXT, tty) M(TEXT, command) M(TEXT, exe) M(TEXT, cgroup) M(TEXT, wchan)        \
    M(TEXT, syscall) M(TEXT, waits_for) M(SECONDS, usage.seconds) M(EVENTS, usage.gaps)            \
    M(NOTES, usage.uncounted)

#define EXTRAS_MEMBERS(M)                                                                          \
    M(BITS, group) M(BITS, session) M(BITS, foreground_group) M(BITS, minor_faults)                \
    M(BITS, major_faults) M(BITS, child_minor_faults) M(BITS, child_major_faults)                  \
    M(BITS, user_ticks) M(BITS, system_ticks) M(BITS, child_user_ticks) M(BITS, policy)            \
    M(BITS, child_system_ticks) M(BITS, text_bytes) M(BITS, data_bytes) M(BITS, bytes_read)        \
    M(BITS, proportional_bytes) M(BITS, proportional_swap_bytes) M(BITS, bytes_written)            \
    M(BITS, read_calls) M(BITS, write_calls) M(BITS, storage_read) M(BITS, storage_written)        \
    M(BITS, storage_cancelled) M(CHARS, io_priority) M(FLAG, in_namespace) M(TEXT, directory)      \
    M(TEXT, container) M(TEXT, security)

#define TALLY_MEMBERS(M)                                                                           \
    M(AMOUNT, parts[0]) M(AMOUNT, parts[1]) M(AMOUNT, parts[2]) M(AMOUNT, parts[3])                \
    M(SECONDS, enabled) M(SECONDS, running) M(NOTES, notes)

#define ACTIVITY_MEMBERS(M) M(AMOUNT, delta) M(AMOUNT, total) M(NOTES, notes) M(NOTES, total_notes)

#define CPU_MEMBERS(M)                                                                             \
    M(BITS, number) M(SHARE, shares[TIME_NICE]) M(SHARE, shares[TIME_USER])                        \
    M(SHARE, shares[TIME_SYSTEM]) M(SHARE, shares[TIME_INTERRUPT]) M(SHARE, shares[TIME_STEAL])    \
    M(SHARE, shares[TIME_IDLE]) M(SHARE, iowait_share)

#define SNAPSHOT_MEMBERS(M)                                                                        \
    M(SECONDS, interval) M(SECONDS, now) M(SECONDS, timestamp) M(BITS, refreshes)                  \
    M(SECONDS, totals_since) M(FLAG, totals_lost) M(FLAG, offline) M(FLAG, contained)              \
    M(FLAG, children_ignored) M(FLAG, system_wide) M(FLAG, counts_lost) M(FLAG, waits_for_lost)    \
    M(FLAG, selective) M(BITS, system.memory.total) M(BITS, system.memory.used)                    \
    M(BITS, system.memory.buffers) M(BITS, system.memory.cache) M(BITS, system.memory.swap_total)  \
    M(BITS, system.memory.swap_used) M(SECONDS, system.load[0]) M(SECONDS, system.load[1])         \
    M(SECONDS, system.load[2]) M(SHARE, system.pressure[PRESSURE_CPU])                             \
    M(SHARE, system.pressure[PRESSURE_MEMORY]) M(SHARE, system.pressure[PRESSURE_IO])              \
    M(NOTES, system.pressure_notes) M(SECONDS, system.uptime) M(SECONDS, system.boot_time)         \
    M(SECONDS, system.boot_clock) M(SECONDS, system.busy_seconds) M(SHARE, system.tick_seconds)    \
    M(BITS, system.running) M(BITS, system.machine.facets) M(CHARS, system.machine.host)           \
    M(CHARS, system.machine.kernel)

#define FIGURE_MEMBERS(M) M(SECONDS, number) M(NOTES, notes)
/* clang-format on */

typedef enum {
    MEMBER_BITS,
    MEMBER_FLAG,
    MEMBER_NOTES,
    MEMBER_SOURCES,
    MEMBER_EVENTS,
    MEMBER_AMOUNT,
    MEMBER_SECONDS,
    MEMBER_SHARE,
    MEMBER_CHARS,
    MEMBER_TEXT,
} MemberKind;

static inline void scramble_member(Drifter *drifter, MemberKind kind, void *place, size_t size) {
    const uint64_t bits = (uint64_t)pick(drifter, 1U << 31) << pick(drifter, 33);
    switch (kind) {
    case MEMBER_FLAG:
        *(bool *)place = pick(drifter, 2);
        break;
    case MEMBER_NOTES:
        *(Notes *)place = pick_notes(drifter);
        break;
    case MEMBER_SOURCES:
        *(Sources *)place = (Sources)bits & SOURCES_ALL;
        break;
    case MEMBER_EVENTS:
        *(EventSet *)place = bits & (event_bit(drifter->events.count) - 1);
        break;
    case MEMBER_AMOUNT:
        *(double *)place = pick_amount(drifter);
        break;
    case MEMBER_SECONDS:
        *(double *)place = (1 + pick(drifter, 1U << 30)) / 7e3;
        break;
    case MEMBER_SHARE:
        *(double *)place = pick(drifter, 10001) / 10000.0;
        break;
    case MEMBER_CHARS:
        snprintf(place, size, "%s", pick_text(drifter));
        break;
    case MEMBER_TEXT:
        shared_text_assign(place, pick_text(drifter));
        break;
    case MEMBER_BITS:
        memcpy(place, &bits, size);
    }
}

static inline void describe_member(Buffer *out, MemberKind kind, const void *place, size_t size) {
    if (kind == MEMBER_TEXT)
        buffer_add(out, *(const char *const *)place ? *(const char *const *)place : "");
    else if (kind == MEMBER_CHARS)
        buffer_add(out, place);
    else
        buffer_append(out, place, size);
    buffer_add(out, "|");
}

/* Defines scramble_NAME(), which changes one member in `one_in`, and describe_NAME(). */
#define SCRAMBLE_ONE(kind, member)                                                                 \
    if (pick(drifter, one_in) == 0)                                                                \
        scramble_member(drifter, MEMBER_##kind, &it->member, sizeof it->member);
#define DESCRIBE_ONE(kind, member)                                                                 \
    describe_member(out, MEMBER_##kind, &it->member, sizeof it->member);
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-function-cognitive-complexity) */
#define FUNCTIONS_OF(name, Type, MEMBERS)                                                          \
    static inline void scramble_##name(Drifter *drifter, Type *it, uint32_t one_in) {              \
        MEMBERS(SCRAMBLE_ONE)                                                                      \
    }                                                                                              \
    static inline void describe_##name(Buffer *out, const Type *it) {                              \
        MEMBERS(DESCRIBE_ONE)                                                                      \
    }

FUNCTIONS_OF(fields, Task, TASK_MEMBERS)
FUNCTIONS_OF(extras, Extras, EXTRAS_MEMBERS)
FUNCTIONS_OF(tally, Tally, TALLY_MEMBERS)
FUNCTIONS_OF(activity, Activity, ACTIVITY_MEMBERS)
FUNCTIONS_OF(cpu, Cpu, CPU_MEMBERS)
FUNCTIONS_OF(snapshot, Snapshot, SNAPSHOT_MEMBERS)
FUNCTIONS_OF(figure, Value, FIGURE_MEMBERS)
/* NOLINTEND(bugprone-macro-parentheses,readability-function-cognitive-complexity) */

static inline void drift_counts(Drifter *drifter, Task *task) {
    if (pick(drifter, 8) == 0)
        usage_edit_count(&task->usage, pick(drifter, (uint32_t)drifter->events.count));
    if (pick(drifter, 40) == 0)
        usage_keep_counts(&task->usage, pick(drifter, 1U << 30));
    for (EventSet rest = task->usage.counted; rest; rest &= rest - 1) {
        Count *count = usage_edit_count(&task->usage, events_first(rest));
        count->delta = (Tally){0};
        if (task->ran) {
            scramble_tally(drifter, &count->delta, pick(drifter, 2) ? 2 : 12);
            scramble_tally(drifter, &count->total, 12);
        }
        count->seconds = task->usage.seconds;
        tally_accumulate(&count->total, &count->delta, task->ran);
    }
}

static inline void drift_task(Drifter *drifter, Task *task) {
    const TaskKey key = task->key;
    const bool ran = pick(drifter, 3) == 0;
    if (ran || pick(drifter, 10) == 0)
        scramble_fields(drifter, task, ran ? 6 : 30);
    if (pick(drifter, 15) == 0)
        scramble_extras(drifter, task_edit_extras(task), 6);
    task->replaced %= REPLACED_PROGRAM + 1;
    task->key = key;
    task->ran = ran;
    task->summary = false;
    task->program_start = pick(drifter, 2) && task->command && *task->command;
    task->program_end = task->command ? (uint32_t)strlen(task->command) : 0;
    task->usage.seconds = ran ? 1 + pick(drifter, 1000) / 7e3 : 0;
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        if (id < ACTIVITY_FIRST_SUMMED || key.pid % 2)
            usage_add_interval(&task->usage, id, ran ? pick_amount(drifter) : 0,
                               ran ? pick_notes(drifter) : 0, ran);
    drift_counts(drifter, task);
}

/* Tasks come, go, and now and then change places or take an earlier one's PID. Some processes keep
 * their records. */
static inline void drift_list(Drifter *drifter, TaskList *list, const Task *process) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (pick(drifter, 12) == 0)
            task_release(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    for (uint32_t births = pick(drifter, process ? 5 : 4); births > (process ? 3U : 0U); births--) {
        Task *task = task_new(process);
        task->key = (TaskKey){++drifter->last_pid, drifter->snapshot.refreshes};
        task->chosen = true;
        task_list_add(list, task);
    }
    if (list->count > 1 && pick(drifter, 10) == 0) {
        const Task *first = list->items[0];
        list->items[0] = list->items[list->count - 1];
        list->items[list->count - 1] = first;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (pick(drifter, 5) == 0)
            continue;
        Task *task = task_edit(&list->items[i]);
        task->key.start_ticks += pick(drifter, 100) == 0;
        drift_task(drifter, task);
        if (list != &drifter->snapshot.processes)
            continue;
        if (i > 0 && pick(drifter, 20) == 0)
            task_add_departed(task, list->items[0]);
        drift_list(drifter, &task->threads, task);
    }
}

static inline void drifter_start(Drifter *drifter, uint64_t seed) {
    *drifter = (Drifter){.seed = seed, .support = {.scope = SCOPE_USER}};
    drifter->events.count = ADDED_EVENT + 1;
    drifter->events.memory_wait.notes = NOTE_APPROXIMATE;
    for (size_t i = 0; i < drifter->events.count; i++) {
        Event *event = &drifter->events.items[i];
        *event = (Event){.counted_on = 3, .runs_on = 3, .notes = i == 3 ? NOTE_APPROXIMATE : 0};
        strcpy(event->name, schema_event_key(i, "added").text);
    }
    drifter->needs =
        (Needs){.events = &drifter->events,
                .wants = {.sources = SOURCES_ALL, .events = EVENTS_FROM(0, drifter->events.count)},
                .threads = THREADS_BESIDE};
    drifter->snapshot.timestamp = 1.8e9;
}

static inline FrameInput drifter_next(Drifter *drifter) {
    Snapshot *snapshot = &drifter->snapshot;
    const Snapshot before = *snapshot;
    scramble_snapshot(drifter, snapshot, 3);
    scramble_cpu(drifter, &snapshot->system.all_cpus, 3);
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        scramble_figure(drifter, &snapshot->system.machine.figures[id], 3);
    snapshot->refreshes = before.refreshes + 1;
    snapshot->interval = 1 + pick(drifter, 1000) / 7e5;
    snapshot->now = before.now + snapshot->interval;
    snapshot->timestamp = before.timestamp + snapshot->interval;
    snapshot->system.cpus = (CpuList){drifter->cpus, pick(drifter, 10) ? 3 : 2};
    for (size_t i = 0; i < LENGTH(drifter->cpus); i++) {
        scramble_cpu(drifter, &drifter->cpus[i], 2);
        drifter->cpus[i].number = (int32_t)i;
    }
    drifter->cgroups[0] =
        (Cgroup){.path = shared_text_new("/"), .seconds = 1 + pick(drifter, 99) / 7.0};
    drifter->cgroups[1] = (Cgroup){.path = shared_text_new("/a/b"), .parts = CGROUP_MEMORY};
    for (size_t id = 0; id < CGROUP_FIGURE_COUNT; id++)
        scramble_figure(drifter, &drifter->cgroups[1].figures[id], 3);
    snapshot->cgroups = drifter->cgroups;
    snapshot->cgroup_count = pick(drifter, 3);
    drift_list(drifter, &snapshot->processes, NULL);
    drift_list(drifter, &snapshot->processors, NULL);
    snapshot_release(drifter->sealed);
    drifter->sealed = snapshot_seal(snapshot);
    shared_text_release(drifter->cgroups[0].path);
    shared_text_release(drifter->cgroups[1].path);
    snapshot->cgroup_count = 0;
    return (FrameInput){drifter->sealed, &drifter->needs, &drifter->support, NULL, FRAME_INTERVAL};
}

static inline void drifter_free(Drifter *drifter) {
    snapshot_release(drifter->sealed);
    snapshot_release(snapshot_seal_and_release(&drifter->snapshot));
}

static inline void describe_usage(Buffer *out, const Usage *usage) {
    for (size_t id = 0; id < ACTIVITY_COUNT; id++)
        describe_activity(out, usage_activity(usage, id));
    for (EventSet rest = usage->counted; rest; rest &= rest - 1) {
        const Count *count = usage_count(usage, events_first(rest));
        buffer_format(out, "%zu %a", events_first(rest), count->seconds);
        describe_tally(out, &count->delta);
        describe_tally(out, &count->total);
    }
}

static inline void describe_task(Buffer *out, const Task *task, const Context *context) {
    const Row row = {.task = task};
    describe_fields(out, task);
    describe_usage(out, &task->usage);
    if (task->extras)
        describe_extras(out, task->extras);
    if (task->departed)
        describe_usage(out, task->departed);
    for (size_t i = 0; i < column_table_count; i++) {
        const Cell cell = row_cell(&row, &column_table[i], context);
        buffer_add(out, cell.text ? cell.text : "");
        describe_figure(out, &cell.value);
    }
    for (size_t i = 0; i < task->threads.count; i++)
        describe_task(out, task->threads.items[i], context);
}

/* Every member, and every cell in one way of counting, to the last bit. */
static inline Buffer describe(const Snapshot *snapshot, const Events *events) {
    const Context context = {.snapshot = snapshot,
                             .events = events,
                             .mode = (CountMode)(snapshot->refreshes % COUNTS_MODE_COUNT)};
    Buffer out = {0};
    describe_snapshot(&out, snapshot);
    describe_cpu(&out, &snapshot->system.all_cpus);
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        describe_figure(&out, &snapshot->system.machine.figures[id]);
    for (size_t i = 0; i < snapshot->system.cpus.count; i++)
        describe_cpu(&out, &snapshot->system.cpus.items[i]);
    for (size_t i = 0; i < snapshot->cgroup_count; i++) {
        const Cgroup *cgroup = &snapshot->cgroups[i];
        buffer_format(&out, "%s %a %u", cgroup->path, cgroup->seconds, cgroup->parts);
        for (size_t id = 0; id < CGROUP_FIGURE_COUNT; id++)
            describe_figure(&out, &cgroup->figures[id]);
    }
    for (size_t i = 0; i < snapshot->processes.count; i++)
        describe_task(&out, snapshot->processes.items[i], &context);
    for (size_t i = 0; i < snapshot->processors.count; i++)
        describe_task(&out, snapshot->processors.items[i], &context);
    return out;
}
