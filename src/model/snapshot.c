#include "model/snapshot.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* /proc/stat samples on the timer tick, so a few ticks either way mean nothing. */
enum { NOISE_TICKS = 2 };

static TaskList hold_all(const TaskList *tasks) {
    for (size_t i = 0; i < tasks->count; i++)
        task_hold(tasks->items[i]);
    return (TaskList){alloc_copy(tasks->items, tasks->count, sizeof(Task *)), tasks->count,
                      tasks->count};
}

static void release_all(TaskList *tasks) {
    for (size_t i = 0; i < tasks->count; i++)
        task_release(tasks->items[i]);
    task_list_free(tasks);
}

static int compare_cgroups(const void *a, const void *b) {
    return strcmp(((const Cgroup *)a)->path, ((const Cgroup *)b)->path);
}

const Snapshot *snapshot_seal(const Snapshot *draft) {
    Snapshot *snapshot = alloc_resize(NULL, 1, sizeof *snapshot);
    *snapshot = *draft;
    snapshot->references = 1;
    snapshot->processes = hold_all(&draft->processes);
    snapshot->processors = hold_all(&draft->processors);
    CpuList *cpus = &snapshot->system.cpus;
    cpus->items = alloc_copy(cpus->items, cpus->count, sizeof(Cpu));
    MachineFigures *machine = &snapshot->system.machine;
    machine->frequencies =
        alloc_copy(machine->frequencies, machine->frequency_count, sizeof(Value));
    snapshot->cgroups = alloc_copy(draft->cgroups, draft->cgroup_count, sizeof(Cgroup));
    if (draft->cgroup_count > 1)
        qsort((Cgroup *)snapshot->cgroups, draft->cgroup_count, sizeof(Cgroup), compare_cgroups);
    for (size_t i = 0; i < draft->cgroup_count; i++)
        shared_text_hold(draft->cgroups[i].path);
    snapshot->samples = (SampleSets){0};
    for (size_t i = 0; i < draft->samples.count; i++)
        sample_sets_add(&snapshot->samples, sample_set_hold(draft->samples.items[i]));
    NeighbourList *neighbours = &snapshot->neighbours;
    neighbours->items = alloc_copy(neighbours->items, neighbours->count, sizeof(Neighbour));
    for (size_t i = 0; i < neighbours->count; i++)
        task_hold(draft->neighbours.items[i].process);
    return snapshot;
}

const Snapshot *snapshot_seal_and_release(Snapshot *draft) {
    const Snapshot *snapshot = snapshot_seal(draft);
    release_all(&draft->processes);
    release_all(&draft->processors);
    return snapshot;
}

const Snapshot *snapshot_hold(const Snapshot *snapshot) {
    assert(snapshot->references > 0);
    ((Snapshot *)snapshot)->references++;
    return snapshot;
}

void snapshot_release(const Snapshot *snapshot) {
    Snapshot *own = (Snapshot *)snapshot;
    if (!own || --own->references > 0)
        return;
    release_all(&own->processes);
    release_all(&own->processors);
    sample_sets_free(&own->samples);
    for (size_t i = 0; i < own->cgroup_count; i++)
        shared_text_release(own->cgroups[i].path);
    for (size_t i = 0; i < own->neighbours.count; i++)
        task_release(own->neighbours.items[i].process);
    free((Cpu *)own->system.cpus.items);
    free((Value *)own->system.machine.frequencies);
    free((Cgroup *)own->cgroups);
    free((Neighbour *)own->neighbours.items);
    free(own);
}

void snapshot_assign(const Snapshot **owner, const Snapshot *snapshot) {
    const Snapshot *old = *owner;
    *owner = snapshot ? snapshot_hold(snapshot) : NULL;
    snapshot_release(old);
}

double snapshot_age_of(const Snapshot *snapshot, const Task *task) {
    const System *system = &snapshot->system;
    const double seconds = system->boot_clock - system_start_of(system, task->key);
    return system->boot_clock == 0 ? NAN : seconds > 0 ? seconds : 0;
}

const Task *snapshot_find(const Snapshot *snapshot, TaskKey key) {
    for (size_t i = 0; i < snapshot->processes.count; i++)
        if (task_key_equal(snapshot->processes.items[i]->key, key))
            return snapshot->processes.items[i];
    return NULL;
}

const Cgroup *snapshot_cgroup(const Snapshot *snapshot, const char *path) {
    if (snapshot->cgroup_count == 0)
        return NULL;
    return bsearch(&(Cgroup){.path = path}, snapshot->cgroups, snapshot->cgroup_count,
                   sizeof(Cgroup), compare_cgroups);
}

static double counted_seconds(const Task *task, EventSet events) {
    bool counted = events == 0;
    for (EventSet rest = events & task->usage.counted; rest && !counted; rest &= rest - 1)
        counted = !(task_count(task, events_first(rest))->delta.notes & NOTES_MISSING);
    return counted ? task->usage.activities[ACTIVITY_CPU].delta : 0;
}

double snapshot_coverage(const Snapshot *snapshot, const Needs *needs, EventSet events) {
    const ThreadRows threads = needs->threads;
    double counted = 0;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = snapshot->processes.items[i];
        /* PID 0 holds what could not be charged to anyone. */
        if (!process->ran || process->key.pid == 0 || !selection_covers(&needs->selection, process))
            continue;
        if (threads != THREADS_ONLY)
            counted += counted_seconds(process, events);
        for (size_t j = 0; threads == THREADS_ONLY && j < process->threads.count; j++)
            counted += counted_seconds(process->threads.items[j], events);
    }
    const System *system = &snapshot->system;
    if (system->busy_seconds - counted <= NOISE_TICKS * system->tick_seconds)
        return 1;
    return counted / system->busy_seconds;
}

Memory system_memory(const System *system) {
    Memory memory = system->memory;
    const uint64_t cache = machine_hidden_cache(&system->machine);
    /* A container can see its own use beside the host's larger cache, which is then left alone. */
    if (cache < memory.used) {
        memory.used -= cache;
        memory.cache += cache;
    }
    return memory;
}
