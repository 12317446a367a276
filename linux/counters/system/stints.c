#include "counters/system/stints.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)SCHED_COMM_SIZE == (int)KERNEL_COMM_SIZE, "a stint holds the kernel's name");

static const struct {
    ActivityId activity;
    GainId figure;
} terms[] = {
    {ACTIVITY_CPU, GAIN_RUN},
    {ACTIVITY_FAULTS, GAIN_MINOR_FAULTS},
    {ACTIVITY_FAULTS, GAIN_MAJOR_FAULTS},
    {ACTIVITY_MAJOR_FAULTS, GAIN_MAJOR_FAULTS},
    {ACTIVITY_SWITCHES, GAIN_SWITCHES},
    {ACTIVITY_READ, GAIN_READ},
    {ACTIVITY_WRITE, GAIN_WRITE},
    {ACTIVITY_WAIT, GAIN_WAIT},
};

/* Of the ticks in `figures`; negative if there are none. */
static double system_share(const uint64_t figures[GAIN_COUNT]) {
    const uint64_t ticked = figures[GAIN_USER] + figures[GAIN_SYSTEM];
    return ticked > 0 ? (double)figures[GAIN_SYSTEM] / (double)ticked : -1;
}

void stints_add_figures(uint64_t amounts[ACTIVITY_COUNT], const uint64_t figures[GAIN_COUNT]) {
    for (size_t i = 0; i < LENGTH(terms); i++)
        if (!(ACTIVITIES_OFF_CPU >> terms[i].activity & 1))
            amounts[terms[i].activity] += figures[terms[i].figure];
    if (system_share(figures) > 0)
        amounts[ACTIVITY_SYSTEM] += (uint64_t)(system_share(figures) * (double)figures[GAIN_RUN]);
}

Activities stints_lacking(unsigned figures) {
    Activities lacking = 0;
    for (size_t i = 0; i < LENGTH(terms); i++)
        lacking |= (Activities)((figures >> terms[i].figure & 1) << terms[i].activity);
    return lacking;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_processes(const ChargeLine *a, const ChargeLine *b) {
    const int order = compare_numbers(a->charge->pid, b->charge->pid);
    return order ? order : compare_numbers(a->charge->process_started, b->charge->process_started);
}

static int compare_threads(const void *left, const void *right) {
    const ChargeLine *a = left;
    const ChargeLine *b = right;
    int order = compare_processes(a, b);
    order = order ? order : compare_numbers(a->key->tid, b->key->tid);
    return order ? order : compare_numbers(a->key->started, b->key->started);
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void add_charge(ThreadDelta *stint, const Charge *charge) {
    /* Of a thread's core types, the one where it was last has the latest of all three. */
    if (charge->migrations >= stint->amounts[ACTIVITY_MIGRATIONS]) {
        memcpy(stint->comm, charge->comm, sizeof stint->comm);
        stint->processor = charge->cpu;
        stint->amounts[ACTIVITY_MIGRATIONS] = charge->migrations;
    }
    stint->amounts[ACTIVITY_WAIT] = larger(stint->amounts[ACTIVITY_WAIT], charge->waited);
    stint->incomplete = stint->incomplete || charge->gap >= GAP_SHORT;
    stint->dead = stint->dead || charge->fate != FATE_ALIVE;
    stints_add_figures(stint->amounts, charge->figures);
}

static ProcessDelta *add_runner(Stints *stints, TaskKey key) {
    ProcessDelta *runner = &stints->runners[stints->runner_count++];
    *runner = (ProcessDelta){.key = key, .stints = &stints->stints[stints->stint_count]};
    return runner;
}

static ThreadDelta *add_stint(Stints *stints, TaskKey key, size_t first_line) {
    stints->runners[stints->runner_count - 1].stint_count++;
    stints->first_lines[stints->stint_count] = first_line;
    ThreadDelta *stint = &stints->stints[stints->stint_count++];
    *stint = (ThreadDelta){.key = key};
    return stint;
}

static void add_rest(Stints *stints, const CpuCharge *rest, TaskKey key) {
    add_runner(stints, key)->finished = true;
    ThreadDelta *stint = add_stint(stints, key, 0);
    strcpy(stint->comm, "(rest)");
    stint->dead = true;
    stints_add_figures(stint->amounts, rest->figures);
}

static void sort_lines(Stints *stints, Page page) {
    RESERVE(stints->lines, stints->line_capacity, page.count + 1);
    for (size_t i = 0; i < page.count; i++)
        stints->lines[i] =
            (ChargeLine){(const ChargeKey *)page.keys + i, (const Charge *)page.values + i};
    stints->line_count = page.count;
    qsort(stints->lines, page.count, sizeof *stints->lines, compare_threads);
}

static uint64_t name_slot(const Charge *charge) {
    char name[KERNEL_COMM_SIZE + 1] = "";
    return map_hash_text(memcpy(name, charge->comm, KERNEL_COMM_SIZE));
}

/* A brief process may meet no timer tick. Its time is then split as that of its namesakes is. */
static void split_unticked(Stints *stints) {
    Map ticks = {0};
    for (size_t i = 0; i < stints->line_count; i++) {
        const Charge *charge = stints->lines[i].charge;
        if (system_share(charge->figures) < 0)
            continue;
        uint64_t *sums = map_get(&ticks, name_slot(charge));
        sums = sums ? sums : alloc_array(GAIN_COUNT, sizeof *sums);
        sums[GAIN_USER] += charge->figures[GAIN_USER];
        sums[GAIN_SYSTEM] += charge->figures[GAIN_SYSTEM];
        map_put(&ticks, name_slot(charge), sums);
    }
    for (ThreadDelta *stint = stints->stints; stint < stints->stints + stints->stint_count;
         stint++) {
        const ChargeLines lines = stints_lines(stints, stint, 1);
        for (const ChargeLine *line = lines.first; line < lines.end; line++) {
            const uint64_t *figures = line->charge->figures;
            const uint64_t *sums =
                system_share(figures) < 0 ? map_get(&ticks, name_slot(line->charge)) : NULL;
            if (sums)
                stint->amounts[ACTIVITY_SYSTEM] +=
                    (uint64_t)(system_share(sums) * (double)figures[GAIN_RUN]);
        }
    }
    map_free_values(&ticks);
}

void stints_read(Stints *stints, Page page, const CpuCharge *rest, TaskKey rest_key,
                 uint64_t tick_nanoseconds) {
    sort_lines(stints, page);
    RESERVE(stints->stints, stints->stint_capacity, page.count + 1);
    RESERVE(stints->runners, stints->runner_capacity, page.count + 1);
    RESERVE(stints->first_lines, stints->first_capacity, page.count + 2);
    stints->stint_count = stints->runner_count = 0;
    if (rest)
        add_rest(stints, rest, rest_key);
    for (size_t i = 0; i < page.count; i++) {
        const ChargeLine *line = &stints->lines[i];
        const Charge *charge = line->charge;
        const TaskKey process = {(int32_t)charge->pid, charge->process_started / tick_nanoseconds};
        if (i == 0 || !task_key_equal(process, stints->runners[stints->runner_count - 1].key))
            add_runner(stints, process);
        ProcessDelta *runner = &stints->runners[stints->runner_count - 1];
        runner->finished = runner->finished && runner->started == charge->process_started;
        runner->started = charge->process_started;
        if (i == 0 || compare_threads(line - 1, line) != 0)
            add_stint(stints,
                      (TaskKey){(int32_t)line->key->tid, line->key->started / tick_nanoseconds}, i);
        if (line->key->chunk == 0)
            add_charge(&stints->stints[stints->stint_count - 1], charge);
        if (charge->fate == FATE_ALL_DEAD)
            runner->finished = true;
    }
    stints->first_lines[stints->stint_count] = page.count;
    split_unticked(stints);
    for (ProcessDelta *runner = stints->runners; runner < stints->runners + stints->runner_count;
         runner++)
        for (size_t i = 0; i < runner->stint_count; i++)
            runner->finished = runner->finished && runner->stints[i].dead;
}

ChargeLines stints_lines(const Stints *stints, const ThreadDelta *first, size_t count) {
    const size_t *places = &stints->first_lines[first - stints->stints];
    return (ChargeLines){stints->lines + places[0], stints->lines + places[count]};
}

static bool is_up_to(const void *runner, const void *pid) {
    return ((const ProcessDelta *)runner)->key.pid <= *(const int32_t *)pid;
}

const ProcessDelta *stints_find(const Stints *stints, int32_t pid) {
    const size_t after =
        search_place(stints->runners, stints->runner_count, sizeof(ProcessDelta), is_up_to, &pid);
    return after > 0 && stints->runners[after - 1].key.pid == pid ? &stints->runners[after - 1]
                                                                  : NULL;
}

void stints_free(Stints *stints) {
    free(stints->lines);
    free(stints->stints);
    free(stints->first_lines);
    free(stints->runners);
}
