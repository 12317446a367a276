/* The live feed. At each refresh the scanner and then each probe add to the draft. */
#include "platform/live_feed.h"

#include "base/alloc.h"
#include "bpf/module.h"
#include "counters/command_counters.h"
#include "counters/per_process.h"
#include "counters/system/system_wide.h"
#include "endings/ending_probe.h"
#include "events/pmu.h"
#include "machine/machine_probe.h"
#include "memory/memory_wait.h"
#include "network/network_probe.h"
#include "proc/cgroups/cgroup_probe.h"
#include "proc/fill.h"
#include "proc/scanner.h"
#include "proc/slow_results.h"
#include "process/capabilities.h"
#include "process/descriptors.h"
#include "profile/sampling_probe.h"
#include "waits/sleep_probe.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which they collect. The sampler and the probe that counts events follow them. */
enum { MEMORY_WAIT };
static Probe *(*const probe_table[])(void) = {
    [MEMORY_WAIT] = memory_wait_open,
    machine_probe_open,
    cgroup_probe_open,
    ending_probe_open,
    network_probe_open,
    sleep_probe_open,
};

enum { SAMPLING = LENGTH(probe_table), COUNTING, PROBE_COUNT };

typedef struct {
    Feed feed;
    Draft draft;
    const Snapshot *sealed;
    bool edited;      /* The draft has changed since it was sealed. */
    Usage last_zeros; /* For usage_share_zeros(). */
    Scanner scanner;
    Probe *probes[PROBE_COUNT];

    Pmu *pmu;
    CounterPool pool;
    size_t counter_descriptors;
    CommandCounters command;
    bool checked_system_wide; /* Whether it would work is known. */
    Error refusal;            /* Why it would not. */
} LiveFeed;

static LiveFeed *self(Feed *feed) {
    return (LiveFeed *)feed;
}

static void refuse_system_wide(LiveFeed *live) {
    live->checked_system_wide = true;
    live->feed.support.offers_system_wide = false;
    live->feed.support.system_wide_obstacle = live->refusal.message;
}

static void switch_counting(LiveFeed *live, bool system_wide) {
    /* The old counters go first, since they may hold every descriptor. */
    live->probes[COUNTING]->kind->close(live->probes[COUNTING], &live->draft);
    Probe *probe =
        system_wide ? system_wide_open(&live->pool, &live->pmu->cores, &live->draft, &live->refusal)
                    : NULL;
    live->feed.support.system_wide = probe != NULL;
    if (system_wide && !probe)
        refuse_system_wide(live);
    live->probes[COUNTING] = probe ? probe : per_process_open(&live->pool);
}

/* The screen offers system-wide counting, and so must know ahead whether it would work. */
static void choose_counting(LiveFeed *live, const Needs *needs) {
    CountingSupport *support = &live->feed.support;
    if (!live->checked_system_wide && (needs->system_wide || needs->responsive)) {
        live->checked_system_wide = true;
        support->offers_system_wide = bpf_module_check(&live->refusal);
        if (!support->offers_system_wide)
            refuse_system_wide(live);
    }
    if (support->offers_system_wide && needs->system_wide != support->system_wide)
        switch_counting(live, needs->system_wide);
}

static void want(Feed *feed, const Needs *needs) {
    LiveFeed *live = self(feed);
    choose_counting(live, needs);
    live->draft.needs = *needs;
    live->draft.needs.system_wide = feed->support.system_wide;
    live->pool.events = needs->events;
    fill_replan(&live->scanner);
    size_t lent = 0;
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++) {
        live->pool.budget = (size_t)count_gain(lent, live->counter_descriptors);
        if ((*probe)->kind->want)
            (*probe)->kind->want(*probe, &live->draft);
        lent += (*probe)->kind->descriptors ? (*probe)->kind->descriptors(*probe) : 0;
    }
    feed->leaves = memory_wait_leaves(live->probes[MEMORY_WAIT]);
    live->edited = true;
}

static bool prepare(Feed *feed, double deadline) {
    return scanner_prepare(&self(feed)->scanner, deadline);
}

static bool next(Feed *feed, Error *error) {
    LiveFeed *live = self(feed);
    Draft *draft = &live->draft;
    slow_results_collect(&live->scanner, 0);
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++)
        if ((*probe)->kind->end_interval)
            (*probe)->kind->end_interval(*probe, draft);
    const int result = scanner_read(&live->scanner, draft->report);
    if (live->probes[COUNTING]->kind->read_exits)
        live->probes[COUNTING]->kind->read_exits(live->probes[COUNTING]);
    scanner_merge(&live->scanner);
    draft->snapshot.system_wide = draft->needs.system_wide;
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++)
        (*probe)->kind->collect(*probe, draft);
    /* The first refresh sees the command before its exec, as a copy of pmutop. */
    if (draft->needs.selection.command && draft->snapshot.refreshes > 1)
        command_counters_observe(&live->command, &draft->processes);
    live->edited = true;
    /* A later failure leaves the known processes, and the next refresh tries again. */
    return result == 0 || draft->snapshot.refreshes > 1 ||
           error_set(error, "cannot list the processes: %s", strerror(-result));
}

static const Snapshot *seal(Feed *feed) {
    LiveFeed *live = self(feed);
    if (!live->edited)
        return live->sealed;
    const EntryList *entries = &live->draft.processes;
    TaskList *records = &live->draft.snapshot.processes;
    records->count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        Entry *entry = entry_list_walk(entries, i);
        if (entry->task->references == 1)
            usage_share_zeros(&entry_edit(entry)->usage, &live->last_zeros);
        task_list_add(records, entry->task);
    }
    const Snapshot *earlier = live->sealed;
    live->sealed = snapshot_seal(&live->draft.snapshot);
    snapshot_release(earlier);
    live->edited = false;
    return live->sealed;
}

static void fill(Feed *feed, const Task *task, Sources sources, Fill how) {
    if (fill_task(&self(feed)->scanner, task, sources, how))
        self(feed)->edited = true;
}

static void restart_totals(Feed *feed) {
    LiveFeed *live = self(feed);
    Snapshot *snapshot = &live->draft.snapshot;
    for (size_t i = 0; i < live->draft.processes.count; i++)
        task_restart_totals(entry_edit(live->draft.processes.items[i]), snapshot->now);
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++)
        if ((*probe)->kind->restart_totals)
            (*probe)->kind->restart_totals(*probe, &live->draft);
    snapshot->totals_since = snapshot->now;
    snapshot->totals_lost = false;
    live->edited = true;
}

static bool work(Feed *feed, double deadline) {
    LiveFeed *live = self(feed);
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++)
        if ((*probe)->kind->work && (*probe)->kind->work(*probe, deadline))
            return true;
    if (live->scanner.behind > 0)
        live->edited = true;
    return fill_catch_up(&live->scanner, deadline);
}

static int descriptor(Feed *feed) {
    return slow_results_descriptor(&self(feed)->scanner);
}

static bool collect(Feed *feed, double timeout) {
    LiveFeed *live = self(feed);
    bool news = slow_results_collect(&live->scanner, timeout);
    for (Probe **probe = live->probes; probe < live->probes + PROBE_COUNT; probe++)
        if ((*probe)->kind->amend && (*probe)->kind->amend(*probe, &live->draft))
            news = true;
    if (news)
        live->edited = true;
    return news;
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

static const SampleSets *new_samples(Feed *feed) {
    return sampling_probe_peek(self(feed)->probes[SAMPLING]);
}

static void close_feed(Feed *feed) {
    LiveFeed *live = self(feed);
    for (size_t i = PROBE_COUNT; i-- > 0;)
        live->probes[i]->kind->close(live->probes[i], &live->draft);
    command_counters_close(&live->command, &live->pool);
    scanner_close(&live->scanner);
    task_list_free(&live->draft.snapshot.processes);
    snapshot_release(live->sealed);
    usage_free(&live->last_zeros);
    if (live->pmu)
        pmu_close(live->pmu);
    free(live);
}

static const FeedKind kind = {
    .want = want,
    .prepare = prepare,
    .next = next,
    .snapshot = seal,
    .fill = fill,
    .restart_totals = restart_totals,
    .work = work,
    .descriptor = descriptor,
    .collect = collect,
    .builtin_event = builtin_event,
    .parse_event = parse_event,
    .list_events = list_events,
    .new_samples = new_samples,
    .close = close_feed,
};

Feed *live_feed_open(LiveOptions options, Error *error) {
    LiveFeed *live = alloc_array(1, sizeof *live);
    const DescriptorShares shares = descriptors_share_out();
    live->feed = (Feed){.kind = &kind, .proc_root = options.proc_root};
    live->draft.needs.idle_rate = 1;
    live->edited = true;
    live->counter_descriptors = shares.counters;
    live->pool = (CounterPool){.procfs = &live->scanner.files.procfs, .budget = shares.counters};
    for (size_t i = 0; i < LENGTH(probe_table); i++)
        live->probes[i] = probe_table[i]();
    live->probes[SAMPLING] = sampling_probe_open(&live->scanner, &live->pool, &live->feed.support);
    live->probes[COUNTING] = per_process_open(&live->pool);
    const int result = scanner_open(&live->scanner, options.proc_root, &live->draft, shares.kept);
    if (result != 0) {
        error_set(error, "cannot open %s: %s", options.proc_root ? options.proc_root : "/proc",
                  strerror(-result));
        close_feed(&live->feed);
        return NULL;
    }
    const Notes disabled = options.no_counters ? NOTE_DISABLED : 0;
    const Notes off = live->draft.snapshot.offline ? NOTE_OFFLINE : disabled;
    live->draft.memory_wait = memory_wait_describe(off);
    live->feed.memory_wait = &live->draft.memory_wait;
    live->pmu = pmu_open(options.scope, off);
    live->pool.inherits_threads = pmu_inherits_threads(live->pmu);
    live->feed.support = (CountingSupport){
        .scope = pmu_scope(live->pmu), .off = off, .obstacle = pmu_obstacle(live->pmu)};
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
    command_counters_open(&live->command, &live->pool, live->draft.needs.wants.events, pid);
    Entry *entry = map_get(&live->scanner.by_pid, (uint64_t)pid);
    for (Probe **probe = live->probes; entry && probe < live->probes + PROBE_COUNT; probe++)
        if ((*probe)->kind->await_exec)
            (*probe)->kind->await_exec(*probe, entry);
}

void live_feed_count_run(Feed *feed, int32_t pid, EventSet events) {
    LiveFeed *live = self(feed);
    command_counters_close(&live->command, &live->pool);
    command_counters_open(&live->command, &live->pool, events, pid);
}

void live_feed_sum_command(Feed *feed, Task *summary) {
    command_counters_sum(&self(feed)->command, &self(feed)->pool, summary);
    memory_wait_sum(self(feed)->probes[MEMORY_WAIT], summary);
}
