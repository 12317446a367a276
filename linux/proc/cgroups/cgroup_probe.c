#include "proc/cgroups/cgroup_probe.h"

#include "base/alloc.h"
#include "proc/cgroups/cgroup_table.h"
#include "proc/cgroups/process_limits.h"

#include <stdlib.h>

/* A quota is read for this many refreshes after the last wait, so that the next has a delta. */
enum { QUOTA_REFRESHES = 20 };

static const double least_wait = 0.01; /* Of an interval. */

typedef struct {
    Probe probe;
    CgroupTable table;
    Cgroup *published;
    size_t published_capacity;
    Buffer path;
} CgroupProbe;

/* Cgroup times only detect missed processes, and system-wide counting misses none. */
static bool needs_times(const Draft *draft) {
    return draft->needs.cgroup_times && !draft->needs.system_wide;
}

/* NULL if it cannot be found. `file` is a process's list of cgroups. */
static CgroupEntry *controller_cgroup(CgroupProbe *probe, Draft *draft, const char *file,
                                      const char *controller, CgroupParts parts) {
    if (procfs_read(draft->procfs, file) != 0 ||
        !parse_controller_path(buffer_text(&draft->procfs->text), controller, &probe->path))
        return NULL;
    return cgroup_table_get(&probe->table, probe->path.data, parts);
}

/* The share of `wait` that a quota explains. A cgroup counts throttled periods and throttled time,
 * but neither for a single process, so the lower estimate is taken. */
static Value throttled_share(const CgroupEntry *cgroup, double wait) {
    Value most = {.notes = cgroup->record.figures[CGROUP_THROTTLED].notes};
    for (; cgroup && !value_missing(most); cgroup = cgroup->parent) {
        const Value by_periods = cgroup->throttled_share;
        const double by_time =
            cgroup->throttled_seconds < wait ? cgroup->throttled_seconds / wait : 1;
        const double share = by_time < by_periods.number ? by_time : by_periods.number;
        if (share > most.number)
            most.number = share;
    }
    return most;
}

/* A process that is runnable may wait in the next interval, for which this reading is the start. */
static bool is_contending(const Entry *process) {
    const Task *task = process->task;
    bool contending = task_activity(task, ACTIVITY_WAIT)->delta > least_wait * process->seconds;
    for (size_t i = 0; !contending && i < task->threads.count; i++)
        contending = task->threads.items[i]->state[0] == 'R';
    return contending;
}

static void charge(Entry *entry, Value share) {
    const Activity *wait = task_activity(entry->task, ACTIVITY_WAIT);
    entry_add_interval(entry, ACTIVITY_THROTTLED, wait->delta * share.number,
                       notes_merge(wait->notes, share.notes), false);
}

static void add_throttled_time(CgroupProbe *probe, Draft *draft, Entry *process) {
    const Task *task = process->task;
    Value share = {.notes = draft->snapshot.offline ? NOTE_OFFLINE : 0};
    CgroupEntry *cgroup =
        share.notes || !is_contending(process)
            ? NULL
            : controller_cgroup(probe, draft, procfs_path(task->key.pid, 0, "cgroup").text, "cpu",
                                CGROUP_QUOTA);
    if (cgroup) {
        cgroup->contended_in = draft->snapshot.refreshes;
        share = throttled_share(cgroup, task_activity(task, ACTIVITY_WAIT)->delta);
    }
    charge(process, share);
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; i < threads.count; i++)
        charge(threads.items[i], share);
}

/* Whether its wait for a CPU is measured, or was in the last interval. */
static bool has_wait(const Entry *process) {
    return process->threads || task_activity(process->task, ACTIVITY_WAIT)->notes != NOTE_PENDING ||
           task_activity(process->task, ACTIVITY_THROTTLED)->notes != NOTE_PENDING;
}

static void ask(CgroupProbe *probe, const char *path, CgroupParts parts) {
    if (path && *path == '/')
        cgroup_table_get(&probe->table, path, parts);
}

/* The focus has its limits read whatever the columns are, so that the screen can warn of them. */
static void read_cgroups_of(CgroupProbe *probe, Draft *draft, Entry *process) {
    const Needs *needs = &draft->needs;
    const bool is_focus = needs->focus.pid && task_key_equal(process->task->key, needs->focus);
    if (is_focus && needs->responsive && !process->task->ended)
        process_limits_read_all(draft->procfs, process);
    const Task *task = process->task;
    if (process->watched && needs_times(draft))
        ask(probe, task->cgroup, CGROUP_TIME);
    const bool wanted = process->watched && needs->wants.sources & SOURCE_CONTROLLERS;
    if (!(wanted || is_focus) || !(task->known & SOURCE_CONTROLLERS))
        return;
    ask(probe, task->extras->memory_cgroup, CGROUP_MEMORY);
    ask(probe, task->extras->cpu_cgroup, CGROUP_QUOTA);
    if (wanted)
        ask(probe, task->extras->unified_cgroup, CGROUP_PRESSURE);
}

/* A cgroup's time is read for as long as it exists, since processes that no refresh sees may run in
 * it. */
static void read_earlier_cgroups(CgroupProbe *probe, const Draft *draft) {
    for (size_t i = 0; i < probe->table.count; i++) {
        const CgroupEntry *cgroup = probe->table.entries[i];
        if (needs_times(draft) && cgroup->earlier & CGROUP_TIME && cgroup->has_usage)
            ask(probe, cgroup->record.path, CGROUP_TIME);
        if (cgroup->contended_in &&
            draft->snapshot.refreshes - cgroup->contended_in <= QUOTA_REFRESHES)
            ask(probe, cgroup->record.path, CGROUP_QUOTA);
    }
}

/* The container is taken to be the cgroup that sets the tightest limit on pmutop itself. */
static void read_container(CgroupProbe *probe, Draft *draft) {
    Value *figures = draft->snapshot.system.machine.figures;
    const CgroupEntry *own =
        controller_cgroup(probe, draft, "self/cgroup", "memory", CGROUP_MEMORY);
    const CgroupEntry *limiter = own ? own->memory_limiter : NULL;
    if (limiter) {
        figures[FIGURE_CONTAINER_MEMORY] = limiter->record.figures[CGROUP_MEMORY_USED];
        figures[FIGURE_CONTAINER_HELD] = (Value){limiter->held_bytes, 0};
        figures[FIGURE_CONTAINER_MEMORY_LIMIT] = limiter->record.figures[CGROUP_MEMORY_LIMIT];
    }
    own = controller_cgroup(probe, draft, "self/cgroup", "cpu", CGROUP_QUOTA);
    if (!own || !own->cpu_limiter)
        return;
    limiter = cgroup_table_get(&probe->table, own->cpu_limiter->record.path, CGROUP_TIME);
    figures[FIGURE_CONTAINER_CPU_LIMIT] = limiter->record.figures[CGROUP_CPU_LIMIT];
    if (limiter->has_usage)
        figures[FIGURE_CONTAINER_CPU] = value_divide(
            (Value){limiter->record.seconds, limiter->earlier & CGROUP_TIME ? 0 : NOTE_PENDING},
            (Value){draft->snapshot.interval, 0});
}

static void publish(CgroupProbe *probe, Draft *draft) {
    const bool limits = draft->needs.wants.sources & SOURCE_CONTROLLERS || draft->needs.focus.pid;
    size_t count = 0;
    for (size_t i = 0; i < probe->table.count; i++) {
        const CgroupEntry *cgroup = probe->table.entries[i];
        Cgroup record = cgroup->record;
        record.parts = limits ? cgroup->asked & ~(CgroupParts)CGROUP_TIME : 0;
        record.seconds = needs_times(draft) ? record.seconds : 0;
        if (!record.parts && record.seconds == 0)
            continue;
        /* Figures that nobody asked for would only take room in history. */
        for (CgroupFigure id = 0; id < CGROUP_FIGURE_COUNT; id++)
            if (!(record.parts & cgroup_figure_part(id)))
                record.figures[id] = (Value){0};
        RESERVE(probe->published, probe->published_capacity, count + 1);
        probe->published[count++] = record;
    }
    draft->snapshot.cgroups = probe->published;
    draft->snapshot.cgroup_count = count;
}

static bool needs_cgroups(const Draft *draft) {
    return !draft->snapshot.offline && (needs_times(draft) || draft->needs.focus.pid ||
                                        draft->needs.wants.sources & SOURCE_CONTROLLERS);
}

static void finish(CgroupProbe *probe, Draft *draft) {
    if (draft->snapshot.contained && draft->needs.facets & FACET_CONTAINER)
        read_container(probe, draft);
    publish(probe, draft);
}

/* What is newly needed is read at once, so that the next refresh has a delta. */
static void want(Probe *probe, Draft *draft) {
    for (size_t i = 0; needs_cgroups(draft) && i < draft->processes.count; i++)
        read_cgroups_of((CgroupProbe *)probe, draft, entry_list_walk(&draft->processes, i));
    finish((CgroupProbe *)probe, draft);
}

static void collect(Probe *base, Draft *draft) {
    CgroupProbe *probe = (CgroupProbe *)base;
    cgroup_table_advance(&probe->table, draft->snapshot.interval);
    read_earlier_cgroups(probe, draft);
    const bool needed = needs_cgroups(draft);
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = entry_list_walk(&draft->processes, i);
        if (needed)
            read_cgroups_of(probe, draft, process);
        if (has_wait(process))
            add_throttled_time(probe, draft, process);
    }
    finish(probe, draft);
}

static void close_probe(Probe *base, Draft *draft) {
    CgroupProbe *probe = (CgroupProbe *)base;
    draft->snapshot.cgroups = NULL;
    draft->snapshot.cgroup_count = 0;
    cgroup_table_free(&probe->table);
    free(probe->published);
    buffer_free(&probe->path);
    free(probe);
}

Probe *cgroup_probe_open(void) {
    static const ProbeKind kind = {.want = want, .collect = collect, .close = close_probe};
    CgroupProbe *probe = alloc_array(1, sizeof *probe);
    probe->probe.kind = &kind;
    return &probe->probe;
}
