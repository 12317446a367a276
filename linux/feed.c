/* The live feed: scan, count, merge. */
#include "platform/live_feed.h"

#include "base/alloc.h"
#include "bpf/module.h"
#include "counters/command_counters.h"
#include "counters/per_process.h"
#include "counters/system/system_wide.h"
#include "events/pmu.h"
#include "machine/machine_scan.h"
#include "proc/answers.h"
#include "proc/cgroups/cgroup_times.h"
#include "proc/cgroups/throttling.h"
#include "proc/scanner.h"
#include "proc/watching.h"
#include "process/capabilities.h"
#include "process/descriptors.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Feed feed;
    Snapshot snapshot;
    Needs needs;
    Scanner scanner;
    MachineScan machine;
    CgroupTimes cgroups;
    Throttling throttling;
    Pmu *pmu;
    CounterPool pool;
    size_t counter_descriptors;
    Counting *counting;
    CommandCounters command;
    bool probed;   /* Whether system-wide counting would work. */
    Error refusal; /* Why it would not. */
} LiveFeed;

static LiveFeed *self(Feed *feed) {
    return (LiveFeed *)feed;
}

static void forget_counts(Snapshot *snapshot, const Task *known) {
    Task *task = snapshot_edit(snapshot, known);
    task_keep_counts(task, 0);
    task->known &= ~(Sources)SOURCE_WAITS_FOR;
    for (size_t i = 0; i < task->threads.count; i++)
        forget_counts(snapshot, task->threads.items[i]);
}

static void refuse_system_wide(LiveFeed *live) {
    live->probed = true;
    live->feed.ability.offers_system_wide = false;
    live->feed.ability.system_wide_obstacle = live->refusal.message;
}

static void switch_counting(LiveFeed *live, bool system_wide) {
    /* The old counters go first, since they may hold every descriptor. */
    live->counting->kind->close(live->counting);
    live->counting = system_wide ? system_wide_open(&live->pool, &live->pmu->cores, &live->snapshot,
                                                    &live->refusal)
                                 : NULL;
    live->feed.ability.system_wide = live->counting != NULL;
    if (system_wide && !live->counting)
        refuse_system_wide(live);
    if (!live->counting)
        live->counting = per_process_open(&live->pool);
    for (size_t i = 0; i < live->snapshot.processes.count; i++)
        forget_counts(&live->snapshot, live->snapshot.processes.items[i]);
}

/* The screen offers it, and so must know ahead whether it would work. */
static void choose_counting(LiveFeed *live, const Needs *needs) {
    Ability *ability = &live->feed.ability;
    if (!live->probed && (needs->system_wide || needs->responsive)) {
        live->probed = true;
        ability->offers_system_wide = bpf_module_check(&live->refusal);
        if (!ability->offers_system_wide)
            refuse_system_wide(live);
    }
    if (ability->offers_system_wide && needs->system_wide != ability->system_wide)
        switch_counting(live, needs->system_wide);
}

static void want(Feed *feed, const Needs *needs) {
    LiveFeed *live = self(feed);
    const bool had_cgroups = live->needs.cgroup_times;
    choose_counting(live, needs);
    live->needs = *needs;
    live->needs.system_wide = feed->ability.system_wide;
    /* They only check the members' sum, which system-wide lacks nothing. */
    live->needs.cgroup_times =
        needs->cgroup_times && !live->snapshot.offline && !live->needs.system_wide;
    live->pool.events = needs->events;
    machine_scan_want(&live->machine, &live->scanner.files.procfs, needs->facets,
                      &live->snapshot.system);
    const size_t lent = needs->lent_descriptors + machine_scan_descriptors(&live->machine);
    live->pool.budget = (size_t)count_gain(lent, live->counter_descriptors);
    watching_replan(&live->scanner);
    live->counting->kind->plan(live->counting, &live->needs, &live->snapshot);
    if (live->needs.cgroup_times != had_cgroups)
        (had_cgroups ? cgroup_times_clear : cgroup_times_read)(&live->cgroups, &live->snapshot);
}

static bool prepare(Feed *feed, double deadline) {
    return scanner_prepare(&self(feed)->scanner, deadline);
}

/* A task that has ended has no CPU clock, but its counters know how long it ran. */
static void add_last_cpu_time(Snapshot *snapshot, const Task *ended) {
    Task *task = snapshot_edit(snapshot, ended);
    Activity *cpu = &task->activities[ACTIVITY_CPU];
    for (EventSet rest = task->ended ? task->counted : 0; rest; rest &= rest - 1) {
        const double unseen = task_count(task, events_first(rest))->delta.enabled - cpu->delta;
        if (unseen <= 0)
            continue;
        cpu->delta += unseen;
        cpu->total += unseen;
        task->cpu_seconds += unseen;
    }
}

static void merge(Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = snapshot->processes.items[i];
        if (!process->ran)
            continue;
        add_last_cpu_time(snapshot, process);
        for (size_t j = 0; j < process->threads.count; j++)
            add_last_cpu_time(snapshot, process->threads.items[j]);
    }
}

static bool next(Feed *feed, Error *error) {
    LiveFeed *live = self(feed);
    Snapshot *snapshot = &live->snapshot;
    answers_collect(&live->scanner, 0);
    Counting *counting = live->counting;
    SchedReport *report =
        counting->kind->end_interval ? counting->kind->end_interval(counting) : NULL;
    const int result = scanner_read(&live->scanner, report);
    if (counting->kind->read_exits)
        counting->kind->read_exits(counting);
    scanner_merge(&live->scanner);
    snapshot->system_wide = live->needs.system_wide;
    machine_scan_refresh(&live->machine, &live->scanner.files.procfs, &snapshot->system);
    if (live->needs.cgroup_times)
        cgroup_times_read(&live->cgroups, snapshot);
    throttling_read(&live->throttling, &live->scanner.files.procfs, snapshot);
    counting->kind->collect(counting, snapshot);
    if (!report)
        merge(snapshot);
    /* The first refresh sees the command before its exec, as a copy of pmutop. */
    if (live->needs.selection.command && snapshot->refreshes > 1)
        command_counters_observe(&live->command, snapshot);
    /* A later failure leaves the known processes, and the next refresh tries again. */
    return result == 0 || snapshot->refreshes > 1 ||
           error_set(error, "cannot list the processes: %s", strerror(-result));
}

static void fill(Feed *feed, const Task *task, Sources sources, Fill how) {
    watching_fill(&self(feed)->scanner, task, sources, how);
}

static void restart_totals(Feed *feed) {
    snapshot_restart_totals(&self(feed)->snapshot);
}

static bool work(Feed *feed, double deadline) {
    LiveFeed *live = self(feed);
    const CountingKind *counting = live->counting->kind;
    return (counting->work && counting->work(live->counting, deadline)) ||
           watching_catch_up(&live->scanner, deadline);
}

static int descriptor(Feed *feed) {
    return answers_descriptor(&self(feed)->scanner);
}

static bool collect(Feed *feed, double patience) {
    LiveFeed *live = self(feed);
    const CountingKind *counting = live->counting->kind;
    const bool explained = counting->explain && counting->explain(live->counting, &live->snapshot);
    return answers_collect(&live->scanner, patience) || explained;
}

static void builtin_event(Feed *feed, EventId id, Event *event) {
    pmu_builtin_event(self(feed)->pmu, id, event);
}

static bool parse_event(Feed *feed, const char *spec, Event *event, Error *error) {
    return pmu_parse_event(self(feed)->pmu, spec, event, error);
}

static void list_events(Feed *feed, EventVisitor *visit, void *context) {
    pmu_list_events(self(feed)->pmu, visit, context);
}

static size_t spare_descriptors(const Feed *feed) {
    const LiveFeed *live = (const LiveFeed *)feed;
    return (size_t)count_gain(live->pool.used, live->counter_descriptors);
}

static void close_feed(Feed *feed) {
    LiveFeed *live = self(feed);
    live->counting->kind->close(live->counting);
    command_counters_close(&live->command, &live->pool);
    cgroup_times_clear(&live->cgroups, &live->snapshot);
    throttling_free(&live->throttling);
    machine_scan_free(&live->machine);
    scanner_close(&live->scanner);
    if (live->pmu)
        pmu_close(live->pmu);
    free(live);
}

static const FeedKind kind = {
    .want = want,
    .prepare = prepare,
    .next = next,
    .fill = fill,
    .restart_totals = restart_totals,
    .work = work,
    .descriptor = descriptor,
    .collect = collect,
    .builtin_event = builtin_event,
    .parse_event = parse_event,
    .list_events = list_events,
    .spare_descriptors = spare_descriptors,
    .close = close_feed,
};

Feed *live_feed_open(LiveOptions options, Error *error) {
    LiveFeed *live = alloc_array(1, sizeof *live);
    const DescriptorShares shares = descriptors_share_out();
    live->feed = (Feed){.kind = &kind, .snapshot = &live->snapshot, .proc_root = options.proc_root};
    live->needs.idle_rate = 1;
    machine_scan_init(&live->machine);
    live->counter_descriptors = shares.counters;
    live->pool = (CounterPool){.procfs = &live->scanner.files.procfs, .budget = shares.counters};
    live->counting = per_process_open(&live->pool);
    const int result =
        scanner_open(&live->scanner, options.proc_root, &live->snapshot, &live->needs, shares.kept);
    if (result != 0) {
        error_set(error, "cannot open %s: %s", options.proc_root ? options.proc_root : "/proc",
                  strerror(-result));
        close_feed(&live->feed);
        return NULL;
    }
    const Notes disabled = options.no_counters ? NOTE_DISABLED : 0;
    const Notes off = live->snapshot.offline ? NOTE_OFFLINE : disabled;
    live->pmu = pmu_open(options.scope, off);
    live->pool.inherits_threads = pmu_inherits_threads(live->pmu);
    live->feed.ability =
        (Ability){.scope = pmu_scope(live->pmu), .off = off, .obstacle = pmu_obstacle(live->pmu)};
    if (options.proc_root || (options.no_counters && !capabilities_allow_bpf())) {
        error_set(&live->refusal, "nothing is to be counted; leave out %s",
                  options.proc_root ? "--proc-root" : "--no-counters");
        refuse_system_wide(live);
    }
    return &live->feed;
}

Pmu *live_feed_pmu(Feed *feed) {
    return self(feed)->pmu;
}

void live_feed_try_system_wide(Feed *feed) {
    choose_counting(self(feed), &(const Needs){.system_wide = true});
}

void live_feed_count_command(Feed *feed, int32_t pid) {
    LiveFeed *live = self(feed);
    command_counters_open(&live->command, &live->pool, live->needs.wants.events, pid);
    const Entry *entry = map_get(&live->scanner.by_pid, (uint64_t)pid);
    if (entry && live->counting->kind->await_exec)
        live->counting->kind->await_exec(live->counting, &entry->task);
}

void live_feed_sum_command(Feed *feed, Task *summary) {
    command_counters_sum(&self(feed)->command, &self(feed)->pool, summary);
}
