/* A scripted kernel and clock under the real tracker and attacher. These definitions take the place
 * of perf_counter.c, process_status.c and clock.c when a test is linked. */
#pragma once

#include "base/clock.h"
#include "counters/counter_state.h"
#include "counters/per_process.h"
#include "counters/process_status.h"
#include "model_support.h"

#include <errno.h>
#include <math.h>

enum { FAKE_PROCESSES = 6, FAKE_EVENTS = 4 };

/* A process as it really is. Its PID is its index plus one. */
typedef struct {
    uint64_t birth; /* 0 while there is none. */
    double cpu;
    double counts[FAKE_EVENTS];
    uint32_t credentials;
    int open_error, read_error;
    size_t threads; /* Attaching takes a call for each. */
    bool execed, gone;

    /* What the snapshot should show of it. */
    Entry *entry;
    double at_refresh[FAKE_EVENTS], at_restart[FAKE_EVENTS], deltas[FAKE_EVENTS];
} FakeProcess;

typedef struct {
    size_t opened; /* Threads. */
    uint64_t birth;
    uint32_t credentials;
    double gained[FAKE_EVENTS], enabled;
} Descriptors;

typedef struct {
    double now;
    FakeProcess processes[FAKE_PROCESSES];
    PerfCounter *counters[256];
    Draft draft;
    Events events;
    CounterPool pool;
    Probe *counting;
} FakeMachine;

static FakeMachine fake;

static Descriptors *descriptors_of(const PerfCounter *counter) {
    return (Descriptors *)counter->instances;
}

double clock_steady(void) {
    return fake.now;
}

double process_status_cpu_seconds(pid_t pid, double otherwise) {
    return fake.processes[pid - 1].gone ? otherwise : fake.processes[pid - 1].cpu;
}

Credentials process_status_credentials(const Procfs *procfs, pid_t pid) {
    (void)procfs;
    return (Credentials){fake.processes[pid - 1].credentials, true};
}

size_t perf_counter_cost(const Events *events, EventSet group) {
    (void)events;
    return events_count(group);
}

size_t perf_counter_descriptors(const PerfCounter *counter) {
    return descriptors_of(counter)->opened * perf_counter_cost(NULL, counter->group);
}

static PerfCounter **place_of(const PerfCounter *counter) {
    PerfCounter **place = fake.counters;
    while (*place != counter)
        assert_true(++place < fake.counters + LENGTH(fake.counters));
    return place;
}

PerfCounter *perf_counter_new(const Events *events, EventSet group, pid_t pid,
                              CounterTarget target) {
    (void)events;
    PerfCounter *counter = *place_of(NULL) = alloc_array(1, sizeof *counter);
    *counter = (PerfCounter){.group = group, .pid = pid, .target = (uint8_t)target};
    counter->instances = alloc_array(1, sizeof(Descriptors));
    return counter;
}

int perf_counter_attach(PerfCounter *counter, CounterPool *pool, double deadline) {
    const FakeProcess *process = &fake.processes[counter->pid - 1];
    Descriptors *own = descriptors_of(counter);
    if (process->gone || process->open_error)
        return process->gone ? -ESRCH : process->open_error;
    while (own->opened < process->threads) {
        if (pool->used + perf_counter_cost(NULL, counter->group) > pool->budget)
            return -EMFILE;
        pool->used += perf_counter_cost(NULL, counter->group);
        fake.now += 0.001;
        if (++own->opened < process->threads && fake.now > deadline)
            return -EINPROGRESS;
    }
    own->birth = process->birth;
    own->credentials = process->credentials;
    return 0;
}

bool perf_counter_follow_threads(PerfCounter *counter, CounterPool *pool) {
    (void)counter;
    (void)pool;
    return true;
}

int perf_counter_delta(PerfCounter *counter, const CounterPool *pool,
                       Tally deltas[GROUP_EVENTS_MAX]) {
    (void)pool;
    Descriptors *own = descriptors_of(counter);
    if (fake.processes[counter->pid - 1].read_error)
        return fake.processes[counter->pid - 1].read_error;
    for (EventSet rest = counter->group; rest; rest &= rest - 1) {
        *deltas++ = (Tally){{own->gained[events_first(rest)]}, own->enabled, own->enabled, 0};
        own->gained[events_first(rest)] = 0;
    }
    own->enabled = 0;
    return 0;
}

bool perf_counter_delete(PerfCounter *counter, CounterPool *pool, double deadline) {
    (void)deadline;
    pool->used -= perf_counter_descriptors(counter);
    *place_of(counter) = NULL;
    free(counter->instances);
    free(counter);
    return true;
}

/* Event i gains `amount` times i + 1. */
static inline void fake_process_run(FakeProcess *process, double amount) {
    process->cpu += amount / 1000;
    fake.now += amount / 1000;
    for (size_t event = 0; event < FAKE_EVENTS; event++)
        process->counts[event] += amount * (double)(event + 1);
    for (size_t i = 0; i < LENGTH(fake.counters); i++) {
        const PerfCounter *counter = fake.counters[i];
        Descriptors *own = counter ? descriptors_of(counter) : NULL;
        if (!own || own->birth != process->birth || own->credentials != process->credentials)
            continue;
        own->enabled += amount / 1000;
        for (size_t event = 0; event < FAKE_EVENTS; event++)
            own->gained[event] += amount * (double)(event + 1);
    }
}

static inline FakeProcess *fake_process_start(size_t index, size_t threads) {
    static uint64_t births;
    fake.processes[index] = (FakeProcess){.birth = ++births, .threads = threads};
    return &fake.processes[index];
}

static inline void fake_process_forget(FakeProcess *process) {
    if (process->entry)
        entry_free(process->entry);
    *process = (FakeProcess){0};
}

/* As the scanner would. */
static inline void fake_process_scan(FakeProcess *process, int32_t pid) {
    const bool known = process->entry != NULL;
    if (!known)
        process->entry = entry_new(pid, NULL, 0);
    Task *task = entry_edit(process->entry);
    task->key.start_ticks = process->birth;
    task->chosen = process->entry->watched = true;
    task->thread_count = (int32_t)process->threads;
    if (!known)
        task->state[0] = 'S';
    task->born = !known && fake.draft.snapshot.refreshes > 1;
    task->ended = process->gone;
    task->ran = task->born || task->ended || (known && process->cpu != task->cpu_seconds);
    task->execed = process->execed;
    task->usage.seconds = process->entry->seconds = fake.draft.snapshot.interval;
    process->entry->read_at = fake.now;
    usage_add_interval(&task->usage, ACTIVITY_CPU,
                       task->ended ? 0 : process->cpu - task->cpu_seconds,
                       known || task->born ? 0 : NOTE_PENDING, false);
    task->cpu_seconds = task->ended ? task->cpu_seconds : process->cpu;
    process->execed = false;
    for (size_t event = 0; event < FAKE_EVENTS; event++) {
        process->deltas[event] = process->counts[event] - process->at_refresh[event];
        process->at_refresh[event] = process->counts[event];
    }
    entry_list_add(&fake.draft.processes, process->entry);
}

static inline void fake_refresh(void) {
    Snapshot *snapshot = &fake.draft.snapshot;
    fake.now += 1;
    snapshot->refreshes++;
    snapshot->interval = fake.now - snapshot->now;
    snapshot->now = fake.now;
    fake.draft.processes.count = 0;
    for (int32_t i = 0; i < FAKE_PROCESSES; i++) {
        FakeProcess *process = &fake.processes[i];
        if (process->gone && (!process->entry || process->entry->task->ended))
            fake_process_forget(process);
        if (process->birth)
            fake_process_scan(process, i + 1);
    }
    fake.counting->kind->collect(fake.counting, &fake.draft);
}

static inline void fake_restart_totals(void) {
    for (size_t i = 0; i < fake.draft.processes.count; i++)
        task_restart_totals(entry_edit(fake.draft.processes.items[i]), fake.draft.snapshot.now);
    fake.draft.snapshot.totals_since = fake.draft.snapshot.now;
    for (FakeProcess *process = fake.processes; process < fake.processes + FAKE_PROCESSES;
         process++)
        memcpy(process->at_restart, process->at_refresh, sizeof process->at_restart);
}

static inline void fake_want(EventSet events) {
    fake.draft.needs.wants.events = events;
    fake.counting->kind->want(fake.counting, &fake.draft);
}

static inline void fake_work(double seconds) {
    fake.counting->kind->work(fake.counting, fake.now + seconds);
    fake.counting->kind->amend(fake.counting, &fake.draft);
}

static inline Value fake_process_value(const FakeProcess *process, size_t event, CountMode mode) {
    static const char *const names[] = {"CYCLES", "INSTRUCTIONS", "L1D_READS", "L1D_READ_MISSES"};
    const Context context = {
        .snapshot = &fake.draft.snapshot, .events = &fake.events, .mode = mode};
    return row_cell(&(Row){.task = process->entry->task}, column_find_builtin(names[event]),
                    &context)
        .value;
}

static inline int fake_open(void **state) {
    (void)state;
    fake = (FakeMachine){.now = 100};
    while (fake.events.count < FAKE_EVENTS)
        fake.events.items[fake.events.count++] = (Event){.counted_on = 1, .runs_on = 1};
    fake.draft.needs.events = &fake.events;
    fake.pool = (CounterPool){.events = &fake.events, .budget = 1000, .inherits_threads = true};
    fake.counting = per_process_open(&fake.pool);
    return 0;
}

/* Fails if a descriptor is left. */
static inline int fake_close(void **state) {
    (void)state;
    fake.counting->kind->close(fake.counting, &fake.draft);
    for (size_t i = 0; i < FAKE_PROCESSES; i++)
        fake_process_forget(&fake.processes[i]);
    free(fake.draft.processes.items);
    return (int)fake.pool.used;
}
