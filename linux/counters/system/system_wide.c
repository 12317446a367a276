#include "counters/system/system_wide.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "counters/system/exit_records.h"
#include "counters/system/neighbours.h"
#include "counters/system/task_status.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the BPF program has been asked to track. */
typedef struct {
    EventSet events;
    bool waits;
} Tracking;

typedef struct {
    Probe probe;
    SchedReport report;
    Snapshot *snapshot;
    const Needs *needs;
    BpfModule *program;
    CpuCounters counters;
    bool *online;  /* Whether each CPU was online at the last refresh. */
    uint32_t side; /* The side of the maps that the BPF program is writing. */
    bool tracks_waits;
    /* What has been tracked for all of the current interval, and of the last. */
    Tracking ongoing, last;
    uint64_t refreshes, calm_refreshes;
    uint64_t lost_events, lost_waits, skipped_runs;
    Deltas deltas;
    EventSums rest;
    Map brief_sums; /* The sum of the brief processes of each name, by its hash. */
    Processors processors;
    Neighbours neighbours;
} SystemWide;

static SystemWide *self(Probe *probe) {
    return (SystemWide *)probe;
}

static uint64_t tick_nanoseconds(const SystemWide *wide) {
    return system_nanoseconds(&wide->snapshot->system, 1);
}

/* The focused process's neighbours are shown with its events, so every task counts those. */
static EventSet events_of(const SystemWide *wide, const Entry *entry) {
    const bool has_focus = wide->needs->focus.pid != 0;
    return entry->process->watched || has_focus ? wide->counters.wanted : 0;
}

static void locate_cpus(SystemWide *wide) {
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        if (wide->online[cpu])
            processors_locate(&wide->processors, cpu, wide->counters.cpus[cpu].core_type);
}

static void want(Probe *probe, Draft *draft) {
    const Needs *needs = &draft->needs;
    SystemWide *wide = self(probe);
    const EventSet wanted = needs->wants.events | needs->focus_events;
    cpu_counters_set(&wide->counters, perf_counter_events(needs->events, wanted));
    wide->tracks_waits = needs->wants.sources & SOURCE_WAITS_FOR || needs->focus.pid;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        wide->counters.cpus[cpu].tracks_waits = wide->tracks_waits;
    wide->ongoing.events &= wide->counters.wanted;
    wide->ongoing.waits = wide->ongoing.waits && wide->tracks_waits;
    if (needs->describes_cpus)
        locate_cpus(wide);
    processors_relist(&wide->processors, &draft->snapshot);
}

static uint32_t other_side(const SystemWide *wide) {
    return SIDES - 1 - wide->side;
}

static void switch_sides(SystemWide *wide) {
    wide->side = other_side(wide);
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        CpuState *state = &wide->counters.cpus[cpu];
        memset(state->totals[wide->side], 0, sizeof state->totals[wide->side]);
        const int lacking = sched_program_flush(wide->program, cpu, wide->side);
        wide->online[cpu] = lacking >= 0;
        if (lacking >= 0)
            wide->report.lacking = deltas_lacking((unsigned)lacking);
    }
    wide->report.at = clock_steady();
}

/* Reopens the events that could not be read. The second flush gives them their baseline. */
static void reopen_counters(SystemWide *wide) {
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuSums *totals = wide->counters.cpus[cpu].totals[other_side(wide)];
        const uint64_t missed = totals[PLACED_IN_MAP].missed | totals[PLACED_NOWHERE].missed;
        if (wide->online[cpu] && cpu_counters_reopen(&wide->counters, cpu, missed,
                                                     wide->last.events & wide->counters.open))
            sched_program_flush(wide->program, cpu, wide->side);
    }
}

/* Returns whether any task found no room in the map. */
static bool gather_rest(SystemWide *wide, CpuSums *rest) {
    wide->rest = (EventSums){0};
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuState *state = &wide->counters.cpus[cpu];
        const CpuSums *sums = &state->totals[other_side(wide)][PLACED_NOWHERE];
        event_sums_add_cpu(&wide->rest, sums, state->core_type);
        for (size_t i = 0; i < STAT_COUNT; i++)
            rest->stats[i] += sums->stats[i];
        rest->overflows += sums->overflows;
    }
    return rest->overflows > 0;
}

/* Adds up the counter at `offset` in each CPU's state, and returns whether the sum has risen. */
static bool has_risen(const SystemWide *wide, size_t offset, uint64_t *known) {
    const uint64_t before = *known;
    *known = 0;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        *known += *(const uint64_t *)((const char *)&wide->counters.cpus[cpu] + offset);
    return *known != before;
}

/* Frees the memory that a fork storm needed, once the storm has passed. */
static void recover_from_storm(SystemWide *wide) {
    enum { STORM_MIN = 1024, CALM_DIVISOR = 8, CALM_REFRESHES = EXIT_RECORD_REFRESHES + 1 };
    const Deltas *deltas = &wide->deltas;
    const bool oversized =
        deltas->row_capacity > STORM_MIN && deltas->row_count < deltas->row_capacity / CALM_DIVISOR;
    wide->calm_refreshes = oversized ? wide->calm_refreshes + 1 : 0;
    if (wide->calm_refreshes < CALM_REFRESHES)
        return;
    deltas_free(&wide->deltas);
    wide->deltas = (Deltas){0};
    bpf_module_free_batches(wide->program);
    alloc_trim();
}

static void end_interval(Probe *probe, Draft *draft) {
    SystemWide *wide = self(probe);
    SchedReport *report = &wide->report;
    recover_from_storm(wide);
    switch_sides(wide);
    wide->last = wide->ongoing;
    wide->ongoing = (Tracking){wide->counters.wanted, wide->tracks_waits};
    reopen_counters(wide);
    CpuSums rest = {0};
    const bool overflowed = gather_rest(wide, &rest);
    const TaskKey rest_key = {0, (uint64_t)(clock_boot() / wide->snapshot->system.tick_seconds)};
    deltas_read(&wide->deltas,
                bpf_module_drain(wide->program, SCHED_MAP_THREAD_SUMS, other_side(wide)),
                overflowed ? &rest : NULL, rest_key, tick_nanoseconds(wide));
    task_status_read(wide->program, &wide->deltas,
                     (KernelUnits){(uint64_t)getpagesize(), tick_nanoseconds(wide)});
    report->processes = wide->deltas.processes;
    report->process_count = wide->deltas.process_count;
    const uint64_t skipped_runs = bpf_module_skipped_runs(wide->program);
    report->lossy = has_risen(wide, offsetof(CpuState, lost_events), &wide->lost_events) ||
                    overflowed || skipped_runs != wide->skipped_runs;
    wide->skipped_runs = skipped_runs;
    /* The first interval began before the program was there. */
    draft->report = wide->refreshes++ > 0 ? report : NULL;
}

static void read_exits(Probe *probe) {
    SystemWide *wide = self(probe);
    exit_records_read(&wide->report.exit_records,
                      bpf_module_drain(wide->program, SCHED_MAP_PROCESS_EVENTS, 0),
                      tick_nanoseconds(wide));
}

static IntervalInfo interval_info(const SystemWide *wide) {
    return (IntervalInfo){.counters = &wide->counters,
                          .whole = wide->last.events,
                          .doubt = wide->report.lossy ? NOTE_PARTIAL : 0,
                          .lacking = wide->report.lacking,
                          .seconds = wide->refreshes > 1 ? wide->snapshot->interval : 0};
}

/* A task that slept has counted nothing, with counters or without. */
static void begin_interval(void *context, Entry *entry) {
    const SystemWide *wide = context;
    const Task *old = entry->task;
    const EventSet events = events_of(wide, entry);
    const bool slept = !old->ran && !(task_activity(old, ACTIVITY_CPU)->notes & NOTES_MISSING);
    const Notes uncounted = slept ? 0 : NOTE_PENDING;
    const Sources known =
        (old->known & ~(Sources)SOURCE_WAITS_FOR) | (wide->last.waits ? SOURCE_WAITS_FOR : 0);
    if (!old->ran && !old->waits_for && old->known == known && old->usage.uncounted == uncounted &&
        !(old->usage.counted & ~events) && usage_counts_are_zero(&old->usage, events, 0))
        return;
    Task *task = entry_edit(entry);
    usage_keep_counts(&task->usage, events);
    task->usage.uncounted = uncounted;
    const IntervalInfo interval = interval_info(wide);
    event_sums_apply_nothing(&interval, events, task);
    shared_text_assign(&task->waits_for, NULL);
    task->known = known;
}

static bool is_brief(const Entry *entry) {
    return entry && entry->task->born && entry->task->ended && !task_is_thread(entry->task);
}

static void sum_brief_processes(SystemWide *wide) {
    const Deltas *deltas = &wide->deltas;
    for (const ProcessDelta *process = deltas->processes;
         process < deltas->processes + deltas->process_count; process++) {
        if (!is_brief(process->entry) || !wide->counters.open)
            continue;
        const uint64_t name = map_hash_text(process->entry->task->comm);
        if (!map_get(&wide->brief_sums, name))
            map_put(&wide->brief_sums, name, alloc_array(1, sizeof(EventSums)));
        event_sums_add_rows(map_get(&wide->brief_sums, name),
                            deltas_rows(deltas, process->threads, process->thread_count));
    }
}

static void apply(const SystemWide *wide, Entry *entry, const ThreadDelta *threads, size_t count) {
    if (!entry || !events_of(wide, entry))
        return;
    Task *task = entry_edit(entry);
    const IntervalInfo interval = interval_info(wide);
    EventSums event_sums = task->key.pid == 0 ? wide->rest : (EventSums){0};
    event_sums_add_rows(&event_sums, deltas_rows(&wide->deltas, threads, count));
    if (is_brief(entry) && wide->counters.open)
        event_sums_extrapolate(&event_sums, map_get(&wide->brief_sums, map_hash_text(task->comm)));
    event_sums_apply(&event_sums, &interval, events_of(wide, entry), task);
}

static void apply_process(const SystemWide *wide, const ProcessDelta *process) {
    apply(wide, process->entry, process->threads, process->thread_count);
    for (size_t i = 0; i < process->thread_count; i++)
        apply(wide, process->threads[i].entry, &process->threads[i], 1);
}

static void add_processors(SystemWide *wide) {
    const IntervalInfo interval = interval_info(wide);
    wide->snapshot->processors.count = 0;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuState *state = &wide->counters.cpus[cpu];
        if (wide->online[cpu] || state->totals[other_side(wide)]->stats[STAT_RUN_TIME] > 0)
            processors_add_interval(&wide->processors, cpu, state, other_side(wide), &interval,
                                    wide->snapshot);
    }
}

static void add_neighbours(SystemWide *wide, const Draft *draft) {
    Snapshot *snapshot = wide->snapshot;
    const BpfBatch waits = bpf_module_drain(wide->program, SCHED_MAP_WAITS, other_side(wide));
    snapshot->neighbours = (NeighbourList){0};
    const bool lossy = has_risen(wide, offsetof(CpuState, lost_waits), &wide->lost_waits);
    snapshot->waits_for_lost = lossy || wide->report.lossy;
    if (!wide->last.waits)
        return;
    neighbours_set_waits_for(&wide->neighbours, waits, &wide->deltas, draft);
    if (wide->needs->focus.pid)
        neighbours_list(&wide->neighbours, wide->needs->focus, &wide->deltas, &wide->processors,
                        snapshot);
}

static void collect(Probe *probe, Draft *draft) {
    SystemWide *wide = self(probe);
    draft_for_each_task(draft, begin_interval, wide);
    sum_brief_processes(wide);
    for (size_t i = 0; i < wide->deltas.process_count; i++)
        apply_process(wide, &wide->deltas.processes[i]);
    map_free_values(&wide->brief_sums);
    if (wide->needs->describes_cpus || wide->needs->focus.pid)
        locate_cpus(wide);
    add_processors(wide);
    add_neighbours(wide, draft);
    draft->snapshot.counts_lost = wide->refreshes > 1 && wide->report.lossy;
}

static void restart_totals(Probe *probe, Draft *draft) {
    Processors *processors = &self(probe)->processors;
    for (size_t cpu = 0; cpu < processors->count; cpu++)
        task_restart_totals(task_edit(&processors->items[cpu].task), draft->snapshot.now);
    processors_relist(processors, &draft->snapshot);
}

static void close_probe(Probe *probe, Draft *draft) {
    draft->report = NULL;
    SystemWide *wide = self(probe);
    task_list_free(&wide->snapshot->processors);
    wide->snapshot->neighbours = (NeighbourList){0};
    wide->snapshot->counts_lost = false;
    cpu_counters_free(&wide->counters);
    bpf_module_close(wide->program);
    deltas_free(&wide->deltas);
    exit_records_free(&wide->report.exit_records);
    processors_free(&wide->processors);
    neighbours_free(&wide->neighbours);
    free(wide->online);
    free(wide);
}

Probe *system_wide_open(CounterPool *pool, const Cores *cores, Draft *draft, Error *error) {
    static const ProbeKind kind = {.want = want,
                                   .end_interval = end_interval,
                                   .read_exits = read_exits,
                                   .collect = collect,
                                   .restart_totals = restart_totals,
                                   .close = close_probe};
    BpfModule *program = sched_program_open(error);
    if (!program)
        return NULL;
    SystemWide *wide = alloc_array(1, sizeof *wide);
    wide->probe.kind = &kind;
    wide->snapshot = &draft->snapshot;
    wide->needs = &draft->needs;
    wide->program = program;
    cpu_counters_init(&wide->counters, program, pool, cores);
    wide->online = alloc_array(wide->counters.cpu_count, sizeof *wide->online);
    processors_init(&wide->processors, wide->counters.cpu_count, cores);
    return &wide->probe;
}
