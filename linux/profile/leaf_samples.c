#include "profile/leaf_samples.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/needs.h"
#include "profile/proc_thread.h"
#include "symbols/target_process.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* An ID is a mapping's number, and below it the distance from the mapping's start. */
enum { DISTANCE_BITS = 32, MAPPINGS_MAX = 4096, READY_SETS_MAX = 256 };

/* Samples a second that are kept: of one busy core, and of the whole machine. */
static const double core_rate = 49, machine_rate = 64;
/* A process's memory map is used for this long before it is read again. */
static const double map_seconds = 1;

typedef struct {
    pid_t pid, tid;
    uint64_t address; /* 0 if the process has had an exec since. */
    uint64_t time, weight;
} QueuedSample;

typedef struct {
    SampledTask task;
    Buffer maps;
} MappedProcess;

/* A mapping in which a sample has landed. */
typedef struct {
    uint64_t number, hash;
    TaskKey process;
    Mapping mapping; /* It owns its path, which ends in a NUL. */
} SampledMapping;

struct LeafSamples {
    QueuedSample *queue;
    size_t queued, queue_capacity;
    double offered, busy_cores; /* CPU seconds of this pass, and the rate of the last. */
    double pass_began, maps_cleared;
    Map processes, by_hash;

    pthread_mutex_t lock; /* Guards the rest. */
    SampleSets ready;
    SampledMapping *mappings[MAPPINGS_MAX]; /* By number. The newest replaces the oldest. */
    uint64_t last_number;
};

LeafSamples *leaf_samples_open(void) {
    LeafSamples *leaves = alloc_array(1, sizeof *leaves);
    pthread_mutex_init(&leaves->lock, NULL);
    return leaves;
}

static void forget_processes(LeafSamples *leaves) {
    for (size_t i = 0; i < leaves->processes.capacity; i++) {
        MappedProcess *process = leaves->processes.slots[i].value;
        if (process)
            buffer_free(&process->maps);
    }
    map_free_values(&leaves->processes);
    leaves->maps_cleared = clock_steady();
}

static void free_mapping(SampledMapping *known) {
    if (known)
        free((char *)known->mapping.path);
    free(known);
}

void leaf_samples_close(LeafSamples *leaves) {
    forget_processes(leaves);
    for (size_t i = 0; i < MAPPINGS_MAX; i++)
        free_mapping(leaves->mappings[i]);
    map_free(&leaves->by_hash);
    sample_sets_free(&leaves->ready);
    pthread_mutex_destroy(&leaves->lock);
    free(leaves->queue);
    free(leaves);
}

/* Samples are chosen at random, since every n-th could always be of the same CPU. */
void leaf_samples_offer(LeafSamples *leaves, const RingRecord *record, double period) {
    for (size_t i = 0; record->kind == RECORD_EXEC && i < leaves->queued; i++)
        if (leaves->queue[i].pid == (pid_t)record->pid)
            leaves->queue[i].address = 0;
    if (record->kind == RECORD_EXEC && map_get(&leaves->processes, record->pid))
        forget_processes(leaves);
    if (record->kind != RECORD_SAMPLE)
        return;
    leaves->offered += period;
    const double rate = fmin(core_rate, machine_rate / fmax(1, leaves->busy_cores));
    const double chance = fmin(1, rate * period);
    if ((double)random() >= chance * RAND_MAX)
        return;
    RESERVE(leaves->queue, leaves->queue_capacity, leaves->queued + 1);
    leaves->queue[leaves->queued++] =
        (QueuedSample){(pid_t)record->pid, (pid_t)record->tid, record->sample.raw.address,
                       record->time, (uint64_t)(1e9 * period / chance)};
}

static const MappedProcess *find_process(LeafSamples *leaves, Procfs *procfs, pid_t pid) {
    MappedProcess *process = map_get(&leaves->processes, (uint32_t)pid);
    if (process)
        return process;
    process = alloc_array(1, sizeof *process);
    process->task = (SampledTask){{pid, 0}, pid, "[unknown]", "[unknown]"};
    map_put(&leaves->processes, (uint32_t)pid, process);
    ProcStat stat;
    if (!proc_thread_stat(procfs, pid, 0, &stat))
        return process;
    process->task.process.start_ticks = stat.start_ticks;
    memcpy(process->task.process_name, stat.comm, COMM_MAX);
    memcpy(process->task.thread_name, stat.comm, COMM_MAX);
    TargetProcess target = target_process_open(pid);
    target_process_read_maps(&target, &process->maps);
    target_process_close(&target);
    return process;
}

static bool is_same_mapping(const SampledMapping *known, TaskKey process, const Mapping *mapping) {
    return task_key_equal(known->process, process) && known->mapping.start == mapping->start &&
           known->mapping.offset == mapping->offset &&
           file_identity_equal(known->mapping.identity, mapping->identity);
}

static const SampledMapping *remember(LeafSamples *leaves, TaskKey process, Mapping mapping) {
    const uint64_t hash = mapping.start ^ (uint64_t)process.pid << 42 ^ mapping.identity.inode;
    SampledMapping *known = map_get(&leaves->by_hash, hash);
    if (known && is_same_mapping(known, process, &mapping))
        return known;
    mapping.path = alloc_substring(mapping.path, mapping.path_length);
    mapping.time = (uint64_t)(clock_steady() * 1e9);
    pthread_mutex_lock(&leaves->lock);
    const uint64_t number = ++leaves->last_number;
    SampledMapping **slot = &leaves->mappings[number % MAPPINGS_MAX];
    if (*slot && map_get(&leaves->by_hash, (*slot)->hash) == *slot)
        map_remove(&leaves->by_hash, (*slot)->hash);
    free_mapping(*slot);
    known = *slot = alloc_copy(&(SampledMapping){number, hash, process, mapping}, 1, sizeof *known);
    pthread_mutex_unlock(&leaves->lock);
    map_put(&leaves->by_hash, hash, known);
    return known;
}

/* Until it has a name, the code stands for all of its file. */
static const Location *locate(LeafSamples *leaves, const MappedProcess *process, uint64_t address,
                              StackTable *table) {
    Location location = {"[unknown]", "[unknown]", "", .catch_all = true};
    char *name = NULL;
    Mapping mapping;
    for (const char *text = buffer_text(&process->maps); !name && mapping_next(&text, &mapping);) {
        const uint64_t distance = address - mapping.start;
        if (address < mapping.start || address >= mapping.end || distance >> DISTANCE_BITS)
            continue;
        const SampledMapping *known = remember(leaves, process->task.process, mapping);
        location.object = *known->mapping.path ? known->mapping.path : "[jit]";
        location.jit_id = known->number << DISTANCE_BITS | distance;
        location.name = name = alloc_format("%s%s", text_base_name(location.object),
                                            mapping.identity.inode ? "+?" : "");
    }
    const Location *own = stack_table_location(table, &location);
    free(name);
    return own;
}

static void add_sample(LeafSamples *leaves, Procfs *procfs, QueuedSample queued, SampleSet *set) {
    const MappedProcess *process = find_process(leaves, procfs, queued.pid);
    SampledTask task = process->task;
    task.thread = queued.tid;
    ProcStat stat;
    if (queued.tid != queued.pid && proc_thread_stat(procfs, queued.pid, queued.tid, &stat))
        memcpy(task.thread_name, stat.comm, COMM_MAX);
    RESERVE(set->tasks, set->task_capacity, set->task_count + 1);
    RESERVE(set->samples, set->capacity, set->count + 1);
    const Location *location = locate(leaves, process, queued.address, &set->table);
    set->samples[set->count++] = (Sample){.time = (double)queued.time / 1e9,
                                          .stack = stack_table_push(&set->table, NULL, location),
                                          .weight = {1, queued.weight, 0},
                                          .task = (uint32_t)set->task_count};
    set->tasks[set->task_count++] = task;
}

void leaf_samples_end_pass(LeafSamples *leaves, Procfs *procfs, bool whole_machine) {
    const double now = clock_steady();
    if (now - leaves->maps_cleared > map_seconds)
        forget_processes(leaves);
    /* A very short pass says little about the rate. */
    if (now - leaves->pass_began > 0.1) {
        leaves->busy_cores = leaves->offered / (now - leaves->pass_began);
        leaves->offered = 0;
        leaves->pass_began = now;
    }
    SampleSet *set = sample_set_new();
    set->state = (SamplingState){
        .run = RUN_OF_LEAVES,
        .target = "the whole machine",
        .event = "cpu-clock",
        .scope = "user",
        .notices = whole_machine
                       ? "For callers and the kernel, start pmutop with --sample-rate=19."
                       : "Only your own processes have samples, once they have been busy for a "
                         "refresh. For callers, start pmutop with --sample-rate=19.",
        .unit = WEIGHT_NANOSECONDS,
    };
    for (size_t i = 0; i < leaves->queued; i++)
        add_sample(leaves, procfs, leaves->queue[i], set);
    leaves->queued = 0;
    pthread_mutex_lock(&leaves->lock);
    /* Nobody takes them while the screen is paused. */
    if (leaves->ready.count < READY_SETS_MAX && (set->count > 0 || leaves->ready.count == 0))
        sample_sets_add(&leaves->ready, set);
    else
        sample_set_release(set);
    pthread_mutex_unlock(&leaves->lock);
}

void leaf_samples_take(LeafSamples *leaves, SampleSets *sets) {
    pthread_mutex_lock(&leaves->lock);
    for (size_t i = 0; i < leaves->ready.count; i++)
        sample_sets_add(sets, leaves->ready.items[i]);
    leaves->ready.count = 0;
    pthread_mutex_unlock(&leaves->lock);
}

bool leaf_samples_find(LeafSamples *leaves, uint64_t id, LeafCode *code) {
    const uint64_t number = id >> DISTANCE_BITS;
    const uint64_t distance = id - (number << DISTANCE_BITS);
    pthread_mutex_lock(&leaves->lock);
    const SampledMapping *known = leaves->mappings[number % MAPPINGS_MAX];
    const bool found = known && known->number == number;
    if (found) {
        const Mapping *mapping = &known->mapping;
        *code = (LeafCode){.id = id,
                           .process = known->process,
                           .path = alloc_string(mapping->path),
                           .identity = mapping->identity,
                           .address = mapping->start + distance,
                           .offset = mapping->offset + distance,
                           .mapped_by = mapping->time};
    }
    pthread_mutex_unlock(&leaves->lock);
    return found;
}
