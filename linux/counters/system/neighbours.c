#include "counters/system/neighbours.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* A task that waited for less of the interval than this has hardly waited. */
static const double waiting_share_min = 0.01;

typedef struct Delay {
    Entry *waiter;
    int32_t blocker;
    char name[KERNEL_COMM_SIZE + 1];
    double seconds;
} Delay;

static void add_delay(Neighbours *neighbours, Entry *waiter, const ProcessDelta *blocker,
                      const TimeSlice *slice) {
    if (!waiter)
        return;
    RESERVE(neighbours->delays, neighbours->delay_capacity, neighbours->delay_count + 1);
    Delay *delay = &neighbours->delays[neighbours->delay_count++];
    *delay = (Delay){waiter, (int32_t)slice->pid, "", (double)slice->nanoseconds / 1e9};
    /* The slice has the name of a thread, so the process's name is preferred. */
    memcpy(delay->name, blocker && blocker->entry ? blocker->entry->task->comm : slice->comm,
           KERNEL_COMM_SIZE);
    if (slice->pid == PID_UNKNOWN || (neighbours->others_hidden && !(blocker && blocker->entry)))
        strcpy(delay->name, "(unknown)");
}

static int compare_thread(const void *tid, const void *thread) {
    return *(const int32_t *)tid - ((const ThreadDelta *)thread)->key.pid;
}

static void read_waits(Neighbours *neighbours, BpfBatch batch, const Deltas *deltas) {
    for (size_t i = 0; i < batch.count; i++) {
        const WaitKey *key = (const WaitKey *)batch.keys + i;
        const TimeSlice *slice = (const TimeSlice *)batch.values + i;
        const ProcessDelta *waiter = deltas_find(deltas, (int32_t)key->pid);
        if (!waiter)
            continue;
        const ProcessDelta *blocker = deltas_find(deltas, (int32_t)key->blocker);
        const int32_t tid = (int32_t)key->tid;
        const ThreadDelta *thread =
            bsearch(&tid, waiter->threads, waiter->thread_count, sizeof *thread, compare_thread);
        add_delay(neighbours, waiter->entry, blocker, slice);
        add_delay(neighbours, thread ? thread->entry : NULL, blocker, slice);
    }
}

/* The kernel accounts for a wait only when it ends. A task that was runnable for the whole interval
 * waited for whatever ran on its CPU. */
static void add_starvation(Neighbours *neighbours, Entry *entry, const Deltas *deltas) {
    const Task *task = entry->task;
    if (task->ran || task->state[0] != 'R')
        return;
    for (const ProcessDelta *blocker = deltas->processes;
         blocker < deltas->processes + deltas->process_count; blocker++) {
        TimeSlice slice = {.pid = (uint32_t)blocker->key.pid};
        for (const ThreadDelta *thread = blocker->threads;
             thread < blocker->threads + blocker->thread_count; thread++)
            slice.nanoseconds +=
                thread->processor == task->processor ? thread->amounts[ACTIVITY_CPU] : 0;
        memcpy(slice.comm, blocker->threads->comm, sizeof slice.comm);
        if (slice.nanoseconds > 0)
            add_delay(neighbours, entry, blocker, &slice);
    }
}

static int compare_delays(const void *a, const void *b) {
    const uintptr_t left = (uintptr_t)((const Delay *)a)->waiter;
    const uintptr_t right = (uintptr_t)((const Delay *)b)->waiter;
    return left != right ? (left > right) - (left < right)
                         : strcmp(((const Delay *)a)->name, ((const Delay *)b)->name);
}

/* Sets `waits_for` of one waiter, and returns the first delay of the next. Blockers of one name
 * count as one. */
static const Delay *name_worst(const Delay *first, const Delay *end, const Snapshot *snapshot) {
    const Delay *worst = first;
    const Delay *delay = first;
    double most = 0;
    double all = 0;
    for (double named = 0; delay < end && delay->waiter == first->waiter; delay++) {
        named = delay->seconds + (delay > first && !compare_delays(delay - 1, delay) ? named : 0);
        worst = named > most ? delay : worst;
        most = named > most ? named : most;
        all += delay->seconds;
    }
    if (all >= waiting_share_min * snapshot->interval)
        shared_text_assign(&entry_edit(first->waiter)->waits_for, worst->name);
    return delay;
}

void neighbours_set_waits_for(Neighbours *neighbours, BpfBatch waits, const Deltas *deltas,
                              const Draft *draft) {
    neighbours->delay_count = 0;
    neighbours->others_hidden = draft->report && draft->report->others_hidden;
    read_waits(neighbours, waits, deltas);
    for (size_t i = 0; i < draft->processes.count; i++) {
        Entry *process = entry_list_walk(&draft->processes, i);
        add_starvation(neighbours, process, deltas);
        const EntryList threads = entry_threads(process);
        for (size_t j = 0; j < threads.count; j++)
            add_starvation(neighbours, threads.items[j], deltas);
    }
    if (neighbours->delay_count == 0)
        return;
    qsort(neighbours->delays, neighbours->delay_count, sizeof(Delay), compare_delays);
    const Delay *end = neighbours->delays + neighbours->delay_count;
    for (const Delay *delay = neighbours->delays; delay < end;)
        delay = name_worst(delay, end, &draft->snapshot);
}

typedef struct {
    uint64_t words[CPU_WORDS];
} CpuMask;

static CpuMask cpus_of(const Deltas *deltas, const ProcessDelta *process) {
    CpuMask mask = {{0}};
    const SumsRows rows = deltas_rows(deltas, process->threads, process->thread_count);
    for (const SumsRow *row = rows.first; row < rows.end; row++)
        for (size_t i = 0; i < CPU_WORDS; i++)
            mask.words[i] |= row->sums->cpus[i];
    return mask;
}

static bool has_cpu(const CpuMask *mask, size_t cpu) {
    return mask->words[cpu / 64 % CPU_WORDS] >> cpu % 64 & 1;
}

static Closeness closeness_of(const Processor *a, const Processor *b) {
    if (a == b)
        return CLOSE_CPU;
    if (!a->located || !b->located)
        return CLOSE_NOT;
    if (a->core >= 0 && a->core == b->core)
        return CLOSE_CORE;
    return a->cache >= 0 && a->cache == b->cache ? CLOSE_CACHE : CLOSE_NOT;
}

/* For each Closeness, finds the CPUs that are that close to one of `own`. */
static void find_close_cpus(const CpuMask *own, const Processors *processors,
                            CpuMask close_cpus[CLOSE_NOT + 1]) {
    for (size_t cpu = 0; cpu < processors->count; cpu++)
        for (size_t other = 0; has_cpu(own, cpu) && other < processors->count; other++)
            close_cpus[closeness_of(&processors->items[cpu], &processors->items[other])]
                .words[other / 64 % CPU_WORDS] |= (uint64_t)1 << other % 64;
}

static bool overlap(const CpuMask *a, const CpuMask *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < CPU_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

void neighbours_list(Neighbours *neighbours, TaskKey focus, const Deltas *deltas,
                     const Processors *processors, Snapshot *snapshot) {
    RESERVE(neighbours->items, neighbours->capacity, deltas->process_count + 1);
    const ProcessDelta *own = deltas_find(deltas, focus.pid);
    const CpuMask own_cpus = own ? cpus_of(deltas, own) : (CpuMask){{0}};
    CpuMask close_cpus[CLOSE_NOT + 1] = {{{0}}};
    find_close_cpus(&own_cpus, processors, close_cpus);
    for (size_t i = 0; i < deltas->process_count; i++) {
        const CpuMask cpus = cpus_of(deltas, &deltas->processes[i]);
        Closeness closeness = CLOSE_CPU;
        while (closeness < CLOSE_NOT && !overlap(&cpus, &close_cpus[closeness]))
            closeness++;
        const Entry *entry = deltas->processes[i].entry;
        neighbours->items[i] = (Neighbour){entry ? entry->task : NULL, 0, closeness};
    }
    for (const Delay *delay = neighbours->delays;
         delay && delay < neighbours->delays + neighbours->delay_count; delay++) {
        const Task *waiter = delay->waiter->task;
        const bool of_focus = !task_is_thread(waiter) && task_key_equal(waiter->key, focus);
        const ProcessDelta *blocker = of_focus ? deltas_find(deltas, delay->blocker) : NULL;
        if (!blocker)
            continue;
        neighbours->items[blocker - deltas->processes].held += delay->seconds;
        neighbours->items[blocker - deltas->processes].closeness = CLOSE_CPU;
    }
    size_t kept = 0;
    for (const Neighbour *item = neighbours->items;
         item < neighbours->items + deltas->process_count; item++)
        if (item->process && item->closeness != CLOSE_NOT &&
            (!task_key_equal(item->process->key, focus) || item->held > 0))
            neighbours->items[kept++] = *item;
    snapshot->neighbours = (NeighbourList){focus, neighbours->items, kept};
}

void neighbours_free(Neighbours *neighbours) {
    free(neighbours->delays);
    free(neighbours->items);
}
