#include "memory/memory_wait.h"

#include "base/alloc.h"
#include "machine/cache_sizes.h"
#include "memory/timer_rings.h"
#include "memory/timer_sampler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUSY_MAX = 32, SAMPLES_MIN = 5 };

/* Of one core. A process that uses less gets no events of its own, and less doubt is not marked. */
static const double least_share = 0.02;
/* With more of its samples unjudged than this, a figure is only a lower bound. */
static const double most_unjudged = 0.2;
/* A process that is this many times the size of the cache, with its code, has little to miss. */
static const double small_process = 3;

typedef struct {
    Probe probe;
    TimerSampler *sampler; /* NULL until it is first needed, and under --no-counters. */
    uint64_t cache_bytes;
    bool active;       /* The estimate is needed. */
    bool keeps_leaves; /* The same samples serve Needs.leaf_samples. */
    /* Seconds of all watched processes: their waits, and the user time that could be judged. */
    double waited, judged;
} MemoryWait;

typedef struct {
    pid_t pid;
    double seconds;
    bool uncovered;
} BusyProcess;

/* The busiest, in falling order. */
typedef struct {
    BusyProcess items[BUSY_MAX];
    size_t count;
} BusyList;

static void add_busy(BusyList *list, BusyProcess process) {
    size_t place = list->count < BUSY_MAX ? list->count++ : BUSY_MAX;
    for (; place > 0 && list->items[place - 1].seconds < process.seconds; place--)
        if (place < BUSY_MAX)
            list->items[place] = list->items[place - 1];
    if (place < BUSY_MAX)
        list->items[place] = process;
}

static void send_request(MemoryWait *self, const Draft *draft, const BusyList *busy) {
    const Needs *needs = &draft->needs;
    if (!self->sampler)
        return;
    TimerRequest request = {
        .estimates = self->active && !(draft->memory_wait.notes & NOTES_MISSING),
        .leaves = self->keeps_leaves,
        .everyone = !needs->selection.by_user &&
                    (needs->selection.pid_count == 0 || needs->selection.descendants),
    };
    for (size_t i = 0; i < busy->count; i++) {
        pid_list_add(&request.busy, busy->items[i].pid);
        if (busy->items[i].uncovered)
            pid_list_add(&request.uncovered, busy->items[i].pid);
    }
    /* One that was chosen by its PID is sampled from the moment that it gets busy. */
    for (size_t i = 0; i < needs->selection.pid_count && i < BUSY_MAX; i++)
        pid_list_add(&request.busy, needs->selection.pids[i]);
    timer_sampler_request(self->sampler, request);
}

static Value user_seconds(const Task *task) {
    const Activity *cpu = task_activity(task, ACTIVITY_CPU);
    return (Value){fmax(0, cpu->delta - task_activity(task, ACTIVITY_SYSTEM)->delta), cpu->notes};
}

/* Whether so few samples came that some of its busy threads must have had none. */
static bool lacks_samples(const StallReading *reading, double user, double wanted_share) {
    const double noise = 0.04; /* Seconds: a few samples, and a few ticks of system time. */
    return reading->sampled_seconds + noise < wanted_share * user * reading->covered_share;
}

/* The process's `reading` says how much of the time was sampled, and `counts` are the task's own.
 */
static Value estimate(const MemoryWait *self, const Entry *entry, const StallReading *reading,
                      StallCounts counts) {
    const Task *process = entry->process->task;
    const Value user = user_seconds(entry->task);
    const double process_user = user_seconds(process).number;
    const double doubt_allowed = least_share * entry->seconds;
    if (value_missing(user))
        return (Value){0, user.notes};
    if (counts.samples < SAMPLES_MIN && user.number <= doubt_allowed)
        return (Value){0, NOTE_APPROXIMATE};
    if (reading->refusal || (counts.samples == 0 && reading->covered_share == 0))
        return (Value){0, reading->refusal ? reading->refusal : NOTE_PENDING};
    if (counts.samples < SAMPLES_MIN)
        return (Value){0, NOTE_APPROXIMATE | NOTE_PARTIAL};

    const double seen = lacks_samples(reading, process_user, 0.5) && entry == entry->process
                            ? reading->sampled_seconds / reading->covered_share
                            : user.number;
    const bool is_small =
        process->resident_bytes > 0 &&
        (double)process->resident_bytes <= small_process * (double)self->cache_bytes;
    const double unjudged =
        user.number - seen + (is_small ? 0 : seen * counts.unjudged / counts.samples);
    const bool partial = unjudged > most_unjudged * user.number && unjudged > doubt_allowed;
    /* Whole microseconds take less room in history. */
    return (Value){rint(1e6 * seen * counts.waited / counts.samples) / 1e6,
                   NOTE_APPROXIMATE | (partial ? NOTE_PARTIAL : 0) | user.notes};
}

/* A task that has never run gets no activity, which would take memory: the table reads that as 0.
 */
static void charge(Entry *entry, Value value) {
    if (entry->task->ran || task_activity(entry->task, ACTIVITY_MEMORY_WAIT)->notes != NOTE_PENDING)
        entry_add_interval(entry, ACTIVITY_MEMORY_WAIT, value.number, value.notes,
                           entry->task->ran);
}

static void charge_all(Entry *process, Notes notes) {
    charge(process, (Value){0, notes});
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; i < threads.count; i++)
        charge(threads.items[i], (Value){0, notes});
}

/* The last user time of a process that has ended is not known, but its samples are. */
static void add_to_totals(MemoryWait *self, const Task *process, const StallReading *reading) {
    const StallCounts *counts = &reading->counts;
    const double user = user_seconds(process).number;
    const double seen =
        user == 0 || lacks_samples(reading, user, 0.5) ? reading->sampled_seconds : user;
    if (counts->samples < SAMPLES_MIN)
        return;
    self->waited += seen * counts->waited / counts->samples;
    self->judged += seen * (1 - counts->unjudged / counts->samples);
}

static void estimate_process(MemoryWait *self, Entry *process) {
    const pid_t pid = process->task->key.pid;
    const StallReading reading = timer_sampler_read(self->sampler, pid, 0);
    charge(process, estimate(self, process, &reading, reading.counts));
    add_to_totals(self, process->task, &reading);
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; i < threads.count; i++) {
        Entry *thread = threads.items[i];
        StallCounts counts = {0};
        if (thread->task->ran)
            counts = timer_sampler_read(self->sampler, pid, thread->task->key.pid).counts;
        charge(thread, estimate(self, thread, &reading, counts));
    }
}

static void add_if_busy(MemoryWait *self, const Entry *process, BusyList *busy) {
    const pid_t pid = process->task->key.pid;
    const double user = user_seconds(process->task).number;
    if (!self->sampler || user <= least_share * process->seconds || process->task->ended)
        return;
    const StallReading reading = timer_sampler_read(self->sampler, pid, 0);
    const bool uncovered = reading.covered_share == 0 || reading.refusal ||
                           reading.sampled_seconds == 0 || lacks_samples(&reading, user, 0.8);
    add_busy(busy, (BusyProcess){pid, user, uncovered});
}

/* Before a process has an interval, only these signs say that it may be busy. */
static bool may_be_busy(const Selection *selection, const Task *task) {
    return task->state[0] == 'R' || selection->command || selection->pid_count > 0;
}

static void collect(Probe *probe, Draft *draft) {
    MemoryWait *self = (MemoryWait *)probe;
    if (!self->active && !self->keeps_leaves)
        return;
    if (self->sampler)
        timer_sampler_status(self->sampler, &draft->memory_wait);
    const Notes missing = draft->memory_wait.notes & NOTES_MISSING;
    const bool first = draft->snapshot.refreshes <= 1;
    BusyList busy = {0};
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = entry_list_walk(&draft->processes, i);
        const Task *task = process->task;
        if (!process->watched)
            continue;
        if (first && may_be_busy(&draft->needs.selection, task)) {
            add_busy(&busy, (BusyProcess){task->key.pid, task->state[0] == 'R', true});
            continue;
        }
        if (task->ran)
            add_if_busy(self, process, &busy);
        if (self->active && task->ran && !missing)
            estimate_process(self, process);
        else if (self->active && (task->ran || task->usage.summed))
            charge_all(process, missing ? missing : NOTE_APPROXIMATE);
    }
    if (self->sampler) {
        timer_sampler_end_interval(self->sampler);
        leaf_samples_take(timer_sampler_leaves(self->sampler), &draft->snapshot.samples);
    }
    send_request(self, draft, &busy);
}

static void end_interval(Probe *probe, Draft *draft) {
    (void)draft;
    const MemoryWait *self = (const MemoryWait *)probe;
    if (self->active && self->sampler)
        timer_sampler_wake(self->sampler);
}

static void want(Probe *probe, Draft *draft) {
    MemoryWait *self = (MemoryWait *)probe;
    const bool wanted = draft->needs.wants.sources & SOURCE_MEMORY_WAIT;
    if (wanted == self->active && draft->needs.leaf_samples == self->keeps_leaves)
        return;
    const bool stops_estimating = self->active && !wanted;
    self->active = wanted;
    self->keeps_leaves = draft->needs.leaf_samples;
    if (!self->sampler && !(draft->memory_wait.notes & NOTES_MISSING)) {
        self->cache_bytes = cache_sizes_read("", 0, NULL).l2;
        self->sampler = timer_sampler_open(self->cache_bytes);
    }
    /* The last interval says who is busy, so the next one can have figures. */
    BusyList busy = {0};
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = draft->processes.items[i];
        const double user = user_seconds(process->task).number;
        if (stops_estimating && process->task->usage.summed)
            charge_all(process, NOTE_PENDING);
        if (process->watched && user > least_share * process->seconds)
            add_busy(&busy, (BusyProcess){process->task->key.pid, user, true});
    }
    send_request(self, draft, &busy);
}

/* An event for each CPU or thread, and a few to read code with. */
static size_t descriptors(const Probe *probe) {
    enum { FOR_READING = 6 };
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    const MemoryWait *self = (const MemoryWait *)probe;
    return (self->active || self->keeps_leaves) && self->sampler
               ? FOR_READING + (size_t)(cpus > TIMER_THREADS_MAX ? cpus : TIMER_THREADS_MAX)
               : 0;
}

static void close_probe(Probe *probe, Draft *draft) {
    (void)draft;
    MemoryWait *self = (MemoryWait *)probe;
    if (self->sampler)
        timer_sampler_close(self->sampler);
    free(self);
}

Probe *memory_wait_open(void) {
    static const ProbeKind kind = {.want = want,
                                   .end_interval = end_interval,
                                   .collect = collect,
                                   .descriptors = descriptors,
                                   .close = close_probe};
    MemoryWait *self = alloc_array(1, sizeof *self);
    self->probe.kind = &kind;
    return &self->probe;
}

LeafSamples *memory_wait_leaves(Probe *probe) {
    const MemoryWait *self = (const MemoryWait *)probe;
    return self->sampler ? timer_sampler_leaves(self->sampler) : NULL;
}

void memory_wait_sum(Probe *probe, Task *summary) {
    MemoryWait *self = (MemoryWait *)probe;
    const double user = user_seconds(summary).number;
    const bool partial = self->judged < (1 - most_unjudged) * user;
    /* The kernel's account of the command is exact, and a count of samples is not. */
    const double waited =
        partial || self->judged == 0 ? self->waited : self->waited * user / self->judged;
    const Notes notes = NOTE_APPROXIMATE | (partial ? NOTE_PARTIAL : 0);
    *usage_edit_activity(&summary->usage, ACTIVITY_MEMORY_WAIT) =
        (Activity){waited, waited, notes, notes};
    self->waited = self->judged = 0;
}

Event memory_wait_describe(Notes off) {
    Event event = {.name = "PERCENT_MEMORY_WAIT", .notes = off ? off : NOTE_APPROXIMATE};
    snprintf(event.meaning, sizeof event.meaning, "%s",
             off ? notes_first(off)->meaning
                 : "estimated from where timer samples land, and from their addresses");
    return event;
}
