#include "counters/system/neighbours.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* A task that waited for less of the interval than this has hardly waited. */
static const double waiting_share_min = 0.01;

typedef struct Delay {
    const Task *victim;
    int32_t rival;
    char name[KERNEL_COMM_SIZE + 1];
    double seconds;
} Delay;

static void add_delay(Neighbours *neighbours, const Task *victim, const ProcessDelta *rival,
                      const Turn *turn) {
    if (!victim)
        return;
    RESERVE(neighbours->delays, neighbours->delay_capacity, neighbours->delay_count + 1);
    Delay *delay = &neighbours->delays[neighbours->delay_count++];
    *delay = (Delay){victim, (int32_t)turn->pid, "", (double)turn->nanoseconds / 1e9};
    /* The turn has its thread's name. */
    memcpy(delay->name, rival && rival->task ? rival->task->comm : turn->comm, KERNEL_COMM_SIZE);
    if (turn->pid == TURN_OF_UNKNOWN)
        strcpy(delay->name, "(unknown)");
}

static int compare_thread(const void *tid, const void *stint) {
    return *(const int32_t *)tid - ((const ThreadDelta *)stint)->key.pid;
}

static void read_rivals(Neighbours *neighbours, Page page, const Stints *stints) {
    for (size_t i = 0; i < page.count; i++) {
        const RivalKey *key = (const RivalKey *)page.keys + i;
        const Turn *turn = (const Turn *)page.values + i;
        const ProcessDelta *victim = stints_find(stints, (int32_t)key->pid);
        if (!victim)
            continue;
        const ProcessDelta *rival = stints_find(stints, (int32_t)key->rival);
        const int32_t tid = (int32_t)key->tid;
        const ThreadDelta *stint =
            bsearch(&tid, victim->stints, victim->stint_count, sizeof *stint, compare_thread);
        add_delay(neighbours, victim->task, rival, turn);
        add_delay(neighbours, stint ? stint->task : NULL, rival, turn);
    }
}

/* The kernel sees a wait only when it ends. One that took the whole interval was for whoever had
 * that CPU. */
static void add_starvation(Neighbours *neighbours, const Task *task, const Stints *stints) {
    if (task->ran || task->state[0] != 'R')
        return;
    for (const ProcessDelta *rival = stints->runners;
         rival < stints->runners + stints->runner_count; rival++) {
        Turn turn = {.pid = (uint32_t)rival->key.pid};
        for (const ThreadDelta *stint = rival->stints; stint < rival->stints + rival->stint_count;
             stint++)
            turn.nanoseconds +=
                stint->processor == task->processor ? stint->amounts[ACTIVITY_CPU] : 0;
        memcpy(turn.comm, rival->stints->comm, sizeof turn.comm);
        if (turn.nanoseconds > 0)
            add_delay(neighbours, task, rival, &turn);
    }
}

static int compare_delays(const void *a, const void *b) {
    const uintptr_t left = (uintptr_t)((const Delay *)a)->victim;
    const uintptr_t right = (uintptr_t)((const Delay *)b)->victim;
    return left != right ? (left > right) - (left < right)
                         : strcmp(((const Delay *)a)->name, ((const Delay *)b)->name);
}

/* Returns the first delay of the next victim. Rivals of one name count as one. */
static const Delay *name_worst(const Delay *first, const Delay *end, Snapshot *snapshot) {
    const Delay *worst = first;
    const Delay *delay = first;
    double most = 0;
    double all = 0;
    for (double named = 0; delay < end && delay->victim == first->victim; delay++) {
        named = delay->seconds + (delay > first && !compare_delays(delay - 1, delay) ? named : 0);
        worst = named > most ? delay : worst;
        most = named > most ? named : most;
        all += delay->seconds;
    }
    if (all >= waiting_share_min * snapshot->interval)
        task_set_text(&snapshot_edit(snapshot, first->victim)->waits_for, worst->name);
    return delay;
}

void neighbours_name_rivals(Neighbours *neighbours, Page rivals, const Stints *stints,
                            Snapshot *snapshot) {
    neighbours->delay_count = 0;
    read_rivals(neighbours, rivals, stints);
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = snapshot->processes.items[i];
        add_starvation(neighbours, process, stints);
        for (size_t j = 0; j < process->threads.count; j++)
            add_starvation(neighbours, process->threads.items[j], stints);
    }
    if (neighbours->delay_count == 0)
        return;
    qsort(neighbours->delays, neighbours->delay_count, sizeof(Delay), compare_delays);
    const Delay *end = neighbours->delays + neighbours->delay_count;
    for (const Delay *delay = neighbours->delays; delay < end;)
        delay = name_worst(delay, end, snapshot);
}

typedef struct {
    uint64_t words[CPU_WORDS];
} CpuMask;

static CpuMask cpus_of(const Stints *stints, const ProcessDelta *runner) {
    CpuMask mask = {{0}};
    const ChargeLines lines = stints_lines(stints, runner->stints, runner->stint_count);
    for (const ChargeLine *line = lines.first; line < lines.end; line++)
        for (size_t i = 0; i < CPU_WORDS; i++)
            mask.words[i] |= line->charge->cpus[i];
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

/* For each closeness, the CPUs that are so close to one of `own`. */
static void surround(const CpuMask *own, const Processors *processors,
                     CpuMask rings[CLOSE_NOT + 1]) {
    for (size_t cpu = 0; cpu < processors->count; cpu++)
        for (size_t other = 0; has_cpu(own, cpu) && other < processors->count; other++)
            rings[closeness_of(&processors->items[cpu], &processors->items[other])]
                .words[other / 64 % CPU_WORDS] |= (uint64_t)1 << other % 64;
}

static bool overlap(const CpuMask *a, const CpuMask *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < CPU_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

void neighbours_list(Neighbours *neighbours, const Task *focus, const Stints *stints,
                     const Processors *processors, Snapshot *snapshot) {
    RESERVE(neighbours->items, neighbours->capacity, stints->runner_count + 1);
    const ProcessDelta *own = stints_find(stints, focus->key.pid);
    const CpuMask own_cpus = own ? cpus_of(stints, own) : (CpuMask){{0}};
    CpuMask rings[CLOSE_NOT + 1] = {{{0}}};
    surround(&own_cpus, processors, rings);
    for (size_t i = 0; i < stints->runner_count; i++) {
        const CpuMask cpus = cpus_of(stints, &stints->runners[i]);
        Closeness closeness = CLOSE_CPU;
        while (closeness < CLOSE_NOT && !overlap(&cpus, &rings[closeness]))
            closeness++;
        neighbours->items[i] = (Neighbour){stints->runners[i].task, 0, closeness};
    }
    for (const Delay *delay = neighbours->delays;
         delay && delay < neighbours->delays + neighbours->delay_count; delay++) {
        const ProcessDelta *rival =
            delay->victim == focus ? stints_find(stints, delay->rival) : NULL;
        if (!rival)
            continue;
        neighbours->items[rival - stints->runners].held += delay->seconds;
        neighbours->items[rival - stints->runners].closeness = CLOSE_CPU;
    }
    size_t kept = 0;
    for (const Neighbour *item = neighbours->items; item < neighbours->items + stints->runner_count;
         item++)
        if (item->process && item->closeness != CLOSE_NOT &&
            (item->process != focus || item->held > 0))
            neighbours->items[kept++] = *item;
    snapshot->neighbours = (NeighbourList){focus->key, neighbours->items, kept};
}

void neighbours_free(Neighbours *neighbours) {
    free(neighbours->delays);
    free(neighbours->items);
}
