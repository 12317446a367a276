#include "counters/system/system_wide.h"

#include "counters/system/obstacles.h"

#if HAVE_LIBBPF

#include "base/alloc.h"
#include "base/clock.h"
#include "counters/system/neighbours.h"
#include "counters/system/notices.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* What has been asked of the kernel. */
typedef struct {
    EventSet events;
    bool rivals;
} Commission;

typedef struct {
    Counting counting;
    SchedReport report;
    Snapshot *snapshot;
    const Needs *needs;
    BpfProgram *program;
    CpuCounters counters;
    bool *online;  /* By CPU, at the last refresh. */
    uint32_t side; /* The one that the kernel is writing. */
    bool finds_rivals;
    Commission ongoing, last; /* What holds throughout this interval, and held for the last. */
    uint64_t refreshes, calm_refreshes;
    uint64_t notices_read_at; /* The refresh. */
    uint64_t lost_notices, lost_rivals, skipped_runs;
    Stints stints;
    Sheet rest;
    Map pools; /* The sum of the brief processes of each name, by its hash. */
    Notices notices;
    Processors processors;
    Neighbours neighbours;
} SystemWide;

static SystemWide *self(Counting *counting) {
    return (SystemWide *)counting;
}

static uint64_t tick_nanoseconds(const SystemWide *wide) {
    return system_nanoseconds(&wide->snapshot->system, 1);
}

/* The focus's neighbours are shown with its events, so everyone counts those. */
static EventSet events_of(const SystemWide *wide, const Task *task) {
    const bool has_focus = wide->needs->focus.pid != 0;
    return task->process->watched || has_focus ? wide->counters.wanted : 0;
}

/* A task that slept has counted nothing, with counters or without. */
static void reset(const SystemWide *wide, Task *task) {
    task_keep_counts(task, events_of(wide, task));
    const bool slept = !task->ran && !(task->activities[ACTIVITY_CPU].notes & NOTES_MISSING);
    task->uncounted = slept ? 0 : NOTE_PENDING;
}

typedef void TaskStep(const SystemWide *wide, Task *task);

static void for_each_task(const SystemWide *wide, TaskStep *step) {
    Snapshot *snapshot = wide->snapshot;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = task_list_walk(&snapshot->processes, i);
        step(wide, snapshot_edit(snapshot, process));
        for (size_t j = 0; j < process->threads.count; j++)
            step(wide, snapshot_edit(snapshot, process->threads.items[j]));
    }
}

static void locate_cpus(SystemWide *wide) {
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        if (wide->online[cpu])
            processors_locate(&wide->processors, cpu, wide->counters.cpus[cpu].core_type);
}

static void plan(Counting *counting, const Needs *needs, Snapshot *snapshot) {
    SystemWide *wide = self(counting);
    const EventSet countable = events_countable(needs->events);
    wide->needs = needs;
    cpu_counters_set(&wide->counters,
                     events_with_groups((needs->wants.events | needs->focus_events) & countable) &
                         countable);
    wide->finds_rivals = needs->wants.sources & SOURCE_WAITS_FOR || needs->focus.pid;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        wide->counters.cpus[cpu].finds_rivals = wide->finds_rivals;
    wide->ongoing.events &= wide->counters.wanted;
    wide->ongoing.rivals = wide->ongoing.rivals && wide->finds_rivals;
    for_each_task(wide, reset);
    for (size_t i = 0; i < snapshot->processors.count; i++)
        task_keep_counts(snapshot_edit(snapshot, snapshot->processors.items[i]),
                         wide->counters.wanted);
    if (needs->describes_cpus)
        locate_cpus(wide);
}

static void read_notices(SystemWide *wide) {
    if (wide->notices_read_at == wide->refreshes)
        return;
    wide->notices_read_at = wide->refreshes;
    notices_read(&wide->notices, program_take(wide->program, BOOK_NOTICES, 0),
                 tick_nanoseconds(wide));
}

static ExitRecord *recall(SchedReport *report, TaskKey process) {
    SystemWide *wide = (SystemWide *)((char *)report - offsetof(SystemWide, report));
    read_notices(wide);
    return notices_find(&wide->notices, process);
}

static uint32_t other_side(const SystemWide *wide) {
    return SIDES - 1 - wide->side;
}

static void turn_sides(SystemWide *wide) {
    wide->side = other_side(wide);
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        CpuState *state = &wide->counters.cpus[cpu];
        memset(state->charges[wide->side], 0, sizeof state->charges[wide->side]);
        const int lacking = program_flush(wide->program, cpu, wide->side);
        wide->online[cpu] = lacking >= 0;
        if (lacking >= 0)
            wide->report.lacking = stints_lacking((unsigned)lacking);
    }
    wide->report.at = clock_steady();
}

/* The second flush gives the new counters their baseline. */
static void mend_counters(SystemWide *wide) {
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuCharge *charges = wide->counters.cpus[cpu].charges[other_side(wide)];
        const uint64_t missed = charges[LODGING_PLACED].missed | charges[LODGING_UNPLACED].missed;
        if (wide->online[cpu] && cpu_counters_mend(&wide->counters, cpu, missed,
                                                   wide->last.events & wide->counters.open))
            program_flush(wide->program, cpu, wide->side);
    }
}

/* Returns whether any task found no room in the map. */
static bool gather_rest(SystemWide *wide, CpuCharge *rest) {
    wide->rest = (Sheet){0};
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuState *state = &wide->counters.cpus[cpu];
        const CpuCharge *charge = &state->charges[other_side(wide)][LODGING_UNPLACED];
        sheet_add_cpu(&wide->rest, charge, state->core_type);
        for (size_t i = 0; i < GAIN_COUNT; i++)
            rest->figures[i] += charge->figures[i];
        rest->strays += charge->strays;
    }
    return rest->strays > 0;
}

/* Returns whether the count, which is at that offset of each CPU's state, has risen. */
static bool has_risen(const SystemWide *wide, size_t offset, uint64_t *known) {
    const uint64_t before = *known;
    *known = 0;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++)
        *known += *(const uint64_t *)((const char *)&wide->counters.cpus[cpu] + offset);
    return *known != before;
}

/* Gives back what a fork storm took, once that has passed. */
static void recover_from_storm(SystemWide *wide) {
    enum { STORM_MIN = 1024, CALM_DIVISOR = 8, CALM_REFRESHES = NOTICE_AGES + 1 };
    const Stints *stints = &wide->stints;
    const bool oversized = stints->line_capacity > STORM_MIN &&
                           stints->line_count < stints->line_capacity / CALM_DIVISOR;
    wide->calm_refreshes = oversized ? wide->calm_refreshes + 1 : 0;
    if (wide->calm_refreshes < CALM_REFRESHES)
        return;
    stints_free(&wide->stints);
    wide->stints = (Stints){0};
    program_free_pages(wide->program);
    malloc_trim(0);
}

static SchedReport *end_interval(Counting *counting) {
    SystemWide *wide = self(counting);
    SchedReport *report = &wide->report;
    recover_from_storm(wide);
    turn_sides(wide);
    wide->last = wide->ongoing;
    wide->ongoing = (Commission){wide->counters.wanted, wide->finds_rivals};
    mend_counters(wide);
    CpuCharge rest = {0};
    const bool overflowed = gather_rest(wide, &rest);
    const TaskKey rest_key = {0, (uint64_t)(clock_boot() / wide->snapshot->system.tick_seconds)};
    stints_read(&wide->stints, program_take(wide->program, BOOK_CHARGES, other_side(wide)),
                overflowed ? &rest : NULL, rest_key, tick_nanoseconds(wide));
    report->runners = wide->stints.runners;
    report->runner_count = wide->stints.runner_count;
    const uint64_t skipped_runs = program_skipped_runs(wide->program);
    report->lossy = has_risen(wide, offsetof(CpuState, lost_notices), &wide->lost_notices) ||
                    overflowed || skipped_runs != wide->skipped_runs;
    wide->skipped_runs = skipped_runs;
    /* The first interval began before the program was there. */
    return wide->refreshes++ > 0 ? report : NULL;
}

static SheetTerms terms_of(const SystemWide *wide) {
    return (SheetTerms){.counters = &wide->counters,
                        .whole = wide->last.events,
                        .doubt = wide->report.lossy ? NOTE_PARTIAL : 0,
                        .lacking = wide->report.lacking,
                        .seconds = wide->refreshes > 1 ? wide->snapshot->interval : 0};
}

static void begin_interval(const SystemWide *wide, Task *task) {
    reset(wide, task);
    if (task->ran || task->counted) {
        const SheetTerms terms = terms_of(wide);
        sheet_post_nothing(&terms, events_of(wide, task), task);
    }
    if (task->waits_for)
        task_set_text(&task->waits_for, "");
    task->known =
        (task->known & ~(Sources)SOURCE_WAITS_FOR) | (wide->last.rivals ? SOURCE_WAITS_FOR : 0);
}

static bool is_brief(const Task *task) {
    return task && task->born && task->ended && !task_is_thread(task);
}

static void pool_brief(SystemWide *wide) {
    const Stints *stints = &wide->stints;
    for (const ProcessDelta *runner = stints->runners;
         runner < stints->runners + stints->runner_count; runner++) {
        if (!is_brief(runner->task) || !wide->counters.open)
            continue;
        const uint64_t name = map_hash_text(runner->task->comm);
        if (!map_get(&wide->pools, name))
            map_put(&wide->pools, name, alloc_array(1, sizeof(Sheet)));
        sheet_add_lines(map_get(&wide->pools, name),
                        stints_lines(stints, runner->stints, runner->stint_count));
    }
}

static void post(const SystemWide *wide, const Task *task, const ThreadDelta *stints,
                 size_t count) {
    if (!task || !events_of(wide, task))
        return;
    const SheetTerms terms = terms_of(wide);
    Sheet sheet = task->key.pid == 0 ? wide->rest : (Sheet){0};
    sheet_add_lines(&sheet, stints_lines(&wide->stints, stints, count));
    if (is_brief(task) && wide->counters.open)
        sheet_borrow(&sheet, map_get(&wide->pools, map_hash_text(task->comm)));
    sheet_post(&sheet, &terms, events_of(wide, task), snapshot_edit(wide->snapshot, task));
}

static void post_runner(const SystemWide *wide, const ProcessDelta *runner) {
    post(wide, runner->task, runner->stints, runner->stint_count);
    for (size_t i = 0; i < runner->stint_count; i++)
        post(wide, runner->stints[i].task, &runner->stints[i], 1);
}

static void post_processors(SystemWide *wide) {
    const SheetTerms terms = terms_of(wide);
    wide->snapshot->processors.count = 0;
    for (size_t cpu = 0; cpu < wide->counters.cpu_count; cpu++) {
        const CpuState *state = &wide->counters.cpus[cpu];
        if (wide->online[cpu] || state->charges[other_side(wide)]->figures[GAIN_RUN] > 0)
            processors_post(&wide->processors, cpu, state, other_side(wide), &terms,
                            wide->snapshot);
    }
}

static void post_neighbours(SystemWide *wide) {
    Snapshot *snapshot = wide->snapshot;
    const Page rivals = program_take(wide->program, BOOK_RIVALS, other_side(wide));
    snapshot->neighbours = (NeighbourList){0};
    const bool lossy = has_risen(wide, offsetof(CpuState, lost_rivals), &wide->lost_rivals);
    snapshot->waits_for_lost = lossy || wide->report.lossy;
    if (!wide->last.rivals)
        return;
    neighbours_name_rivals(&wide->neighbours, rivals, &wide->stints, snapshot);
    const Task *focus = wide->needs->focus.pid ? snapshot_find(snapshot, wide->needs->focus) : NULL;
    if (focus)
        neighbours_list(&wide->neighbours, focus, &wide->stints, &wide->processors, snapshot);
}

static void collect(Counting *counting, Snapshot *snapshot) {
    SystemWide *wide = self(counting);
    read_notices(wide);
    for_each_task(wide, begin_interval);
    pool_brief(wide);
    for (size_t i = 0; i < wide->stints.runner_count; i++)
        post_runner(wide, &wide->stints.runners[i]);
    map_free_values(&wide->pools);
    post_processors(wide);
    if (wide->needs->describes_cpus || wide->needs->focus.pid)
        locate_cpus(wide);
    post_neighbours(wide);
    snapshot->counts_lost = wide->refreshes > 1 && wide->report.lossy;
}

static void close_counting(Counting *counting) {
    SystemWide *wide = self(counting);
    task_list_free(&wide->snapshot->processors);
    wide->snapshot->neighbours = (NeighbourList){0};
    wide->snapshot->counts_lost = false;
    cpu_counters_free(&wide->counters);
    program_close(wide->program);
    stints_free(&wide->stints);
    notices_free(&wide->notices);
    processors_free(&wide->processors);
    neighbours_free(&wide->neighbours);
    free(wide->online);
    free(wide);
}

Counting *system_wide_open(CounterPool *pool, const Cores *cores, Snapshot *snapshot,
                           Error *error) {
    static const CountingKind kind = {
        .plan = plan, .end_interval = end_interval, .collect = collect, .close = close_counting};
    BpfProgram *program = obstacle_check(error) ? program_open(error) : NULL;
    if (!program)
        return NULL;
    SystemWide *wide = alloc_array(1, sizeof *wide);
    wide->counting.kind = &kind;
    wide->report.recall = recall;
    wide->snapshot = snapshot;
    wide->program = program;
    cpu_counters_init(&wide->counters, program, pool, cores);
    wide->online = alloc_array(wide->counters.cpu_count, sizeof *wide->online);
    processors_init(&wide->processors, wide->counters.cpu_count, cores);
    return &wide->counting;
}

bool system_wide_probe(Error *error) {
    return obstacle_check(error) && program_probe(error);
}

#else

Counting *system_wide_open(CounterPool *pool, const Cores *cores, Snapshot *snapshot,
                           Error *error) {
    (void)pool;
    (void)cores;
    (void)snapshot;
    obstacle_check(error);
    return NULL;
}

bool system_wide_probe(Error *error) {
    return obstacle_check(error);
}

#endif
