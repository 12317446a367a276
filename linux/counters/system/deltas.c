#include "counters/system/deltas.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)SCHED_COMM_SIZE == (int)KERNEL_COMM_SIZE,
               "a ThreadDelta holds the kernel's name");

static const struct {
    ActivityId activity;
    SchedStat stat;
} stat_activities[] = {
    {ACTIVITY_CPU, STAT_RUN_TIME},        {ACTIVITY_FAULTS, STAT_MINOR_FAULTS},
    {ACTIVITY_FAULTS, STAT_MAJOR_FAULTS}, {ACTIVITY_MAJOR_FAULTS, STAT_MAJOR_FAULTS},
    {ACTIVITY_SWITCHES, STAT_SWITCHES},   {ACTIVITY_READ, STAT_READ_BYTES},
    {ACTIVITY_WRITE, STAT_WRITE_BYTES},   {ACTIVITY_WAIT, STAT_WAIT_TIME},
};

/* The share of the timer ticks that found the thread in the kernel; negative if none met it. */
static double system_share(const uint64_t stats[STAT_COUNT]) {
    const uint64_t ticked = stats[STAT_USER_TIME] + stats[STAT_SYSTEM_TIME];
    return ticked > 0 ? (double)stats[STAT_SYSTEM_TIME] / (double)ticked : -1;
}

void deltas_add_stats(uint64_t amounts[ACTIVITY_COUNT], const uint64_t stats[STAT_COUNT]) {
    for (size_t i = 0; i < LENGTH(stat_activities); i++)
        if (!(ACTIVITIES_OFF_CPU >> stat_activities[i].activity & 1))
            amounts[stat_activities[i].activity] += stats[stat_activities[i].stat];
    if (system_share(stats) > 0)
        amounts[ACTIVITY_SYSTEM] += (uint64_t)(system_share(stats) * (double)stats[STAT_RUN_TIME]);
}

Activities deltas_lacking(unsigned stats) {
    Activities lacking = 0;
    for (size_t i = 0; i < LENGTH(stat_activities); i++)
        lacking |=
            (Activities)((stats >> stat_activities[i].stat & 1) << stat_activities[i].activity);
    return lacking;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_processes(const SumsRow *a, const SumsRow *b) {
    const int order = compare_numbers(a->sums->pid, b->sums->pid);
    return order ? order : compare_numbers(a->sums->process_started, b->sums->process_started);
}

static int compare_threads(const void *left, const void *right) {
    const SumsRow *a = left;
    const SumsRow *b = right;
    int order = compare_processes(a, b);
    order = order ? order : compare_numbers(a->key->tid, b->key->tid);
    return order ? order : compare_numbers(a->key->started, b->key->started);
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void add_sums(ThreadDelta *thread, const ThreadSums *sums) {
    /* A thread has a row for each core type. The one with the most migrations is the latest. */
    if (sums->migrations >= thread->amounts[ACTIVITY_MIGRATIONS]) {
        memcpy(thread->comm, sums->comm, sizeof thread->comm);
        thread->processor = sums->cpu;
        thread->amounts[ACTIVITY_MIGRATIONS] = sums->migrations;
    }
    thread->amounts[ACTIVITY_WAIT] = larger(thread->amounts[ACTIVITY_WAIT], sums->waited);
    thread->incomplete = thread->incomplete || sums->gap >= GAP_MISSING_STATS;
    thread->dead = thread->dead || sums->exit_stage != THREAD_ALIVE;
    deltas_add_stats(thread->amounts, sums->stats);
}

static ProcessDelta *add_process(Deltas *deltas, TaskKey key) {
    ProcessDelta *process = &deltas->processes[deltas->process_count++];
    *process = (ProcessDelta){.key = key, .threads = &deltas->threads[deltas->thread_count]};
    return process;
}

static ThreadDelta *add_thread(Deltas *deltas, TaskKey key, size_t first_row) {
    deltas->processes[deltas->process_count - 1].thread_count++;
    deltas->first_rows[deltas->thread_count] = first_row;
    ThreadDelta *thread = &deltas->threads[deltas->thread_count++];
    *thread = (ThreadDelta){.key = key};
    return thread;
}

static void add_rest(Deltas *deltas, const CpuSums *rest, TaskKey key) {
    add_process(deltas, key)->finished = true;
    ThreadDelta *thread = add_thread(deltas, key, 0);
    strcpy(thread->comm, "(rest)");
    thread->dead = true;
    deltas_add_stats(thread->amounts, rest->stats);
}

static void sort_rows(Deltas *deltas, BpfBatch batch) {
    RESERVE(deltas->rows, deltas->row_capacity, batch.count + 1);
    for (size_t i = 0; i < batch.count; i++)
        deltas->rows[i] =
            (SumsRow){(const ThreadKey *)batch.keys + i, (const ThreadSums *)batch.values + i};
    deltas->row_count = batch.count;
    qsort(deltas->rows, batch.count, sizeof *deltas->rows, compare_threads);
}

static uint64_t name_slot(const ThreadSums *sums) {
    char name[KERNEL_COMM_SIZE + 1] = "";
    return map_hash_text(memcpy(name, sums->comm, KERNEL_COMM_SIZE));
}

/* A brief process may meet no timer tick. Its time is then split between user and system like that
 * of all threads of the same name. */
static void split_unticked(Deltas *deltas) {
    Map ticks = {0};
    for (size_t i = 0; i < deltas->row_count; i++) {
        const ThreadSums *sums = deltas->rows[i].sums;
        if (system_share(sums->stats) < 0)
            continue;
        uint64_t *of_name = map_get(&ticks, name_slot(sums));
        of_name = of_name ? of_name : alloc_array(STAT_COUNT, sizeof *of_name);
        of_name[STAT_USER_TIME] += sums->stats[STAT_USER_TIME];
        of_name[STAT_SYSTEM_TIME] += sums->stats[STAT_SYSTEM_TIME];
        map_put(&ticks, name_slot(sums), of_name);
    }
    for (ThreadDelta *thread = deltas->threads; thread < deltas->threads + deltas->thread_count;
         thread++) {
        const SumsRows rows = deltas_rows(deltas, thread, 1);
        for (const SumsRow *row = rows.first; row < rows.end; row++) {
            const uint64_t *stats = row->sums->stats;
            const uint64_t *of_name =
                system_share(stats) < 0 ? map_get(&ticks, name_slot(row->sums)) : NULL;
            if (of_name)
                thread->amounts[ACTIVITY_SYSTEM] +=
                    (uint64_t)(system_share(of_name) * (double)stats[STAT_RUN_TIME]);
        }
    }
    map_free_values(&ticks);
}

void deltas_read(Deltas *deltas, BpfBatch batch, const CpuSums *rest, TaskKey rest_key,
                 uint64_t tick_nanoseconds) {
    sort_rows(deltas, batch);
    RESERVE(deltas->threads, deltas->thread_capacity, batch.count + 1);
    RESERVE(deltas->processes, deltas->process_capacity, batch.count + 1);
    RESERVE(deltas->first_rows, deltas->first_capacity, batch.count + 2);
    deltas->thread_count = deltas->process_count = 0;
    if (rest)
        add_rest(deltas, rest, rest_key);
    for (size_t i = 0; i < batch.count; i++) {
        const SumsRow *row = &deltas->rows[i];
        const ThreadSums *sums = row->sums;
        const TaskKey key = {(int32_t)sums->pid, sums->process_started / tick_nanoseconds};
        if (i == 0 || !task_key_equal(key, deltas->processes[deltas->process_count - 1].key))
            add_process(deltas, key);
        ProcessDelta *process = &deltas->processes[deltas->process_count - 1];
        process->finished = process->finished && process->started == sums->process_started;
        process->started = sums->process_started;
        if (i == 0 || compare_threads(row - 1, row) != 0)
            add_thread(deltas,
                       (TaskKey){(int32_t)row->key->tid, row->key->started / tick_nanoseconds}, i);
        if (row->key->chunk == 0)
            add_sums(&deltas->threads[deltas->thread_count - 1], sums);
        if (sums->exit_stage == THREAD_LAST_DEAD)
            process->finished = true;
    }
    deltas->first_rows[deltas->thread_count] = batch.count;
    split_unticked(deltas);
    for (ProcessDelta *process = deltas->processes;
         process < deltas->processes + deltas->process_count; process++)
        for (size_t i = 0; i < process->thread_count; i++)
            process->finished = process->finished && process->threads[i].dead;
}

SumsRows deltas_rows(const Deltas *deltas, const ThreadDelta *first, size_t count) {
    const size_t *places = &deltas->first_rows[first - deltas->threads];
    return (SumsRows){deltas->rows + places[0], deltas->rows + places[count]};
}

static bool is_up_to(const void *process, const void *pid) {
    return ((const ProcessDelta *)process)->key.pid <= *(const int32_t *)pid;
}

const ProcessDelta *deltas_find(const Deltas *deltas, int32_t pid) {
    const size_t after = search_place(deltas->processes, deltas->process_count,
                                      sizeof(ProcessDelta), is_up_to, &pid);
    return after > 0 && deltas->processes[after - 1].key.pid == pid ? &deltas->processes[after - 1]
                                                                    : NULL;
}

void deltas_free(Deltas *deltas) {
    free(deltas->rows);
    free(deltas->threads);
    free(deltas->first_rows);
    free(deltas->processes);
    free(deltas->statuses);
}
