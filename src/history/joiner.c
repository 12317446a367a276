#include "history/joiner.h"

#include "base/alloc.h"
#include "history/fields.h"
#include "history/sleep_join.h"
#include "history/usage_join.h"

#include <stdlib.h>
#include <string.h>

struct JoinedTask {
    Task *sum; /* Never shared, and with no threads. */
    JoinedList threads;
    const JoinedTask *process; /* NULL for a process. */
    uint64_t slot;
    uint64_t seen_at;    /* The serial of the last part that had it. */
    size_t parts;        /* Of this joined interval, those that had it. */
    double longest_wait; /* In any of those. */
    SleepJoin sleep;
    bool was_absent; /* A selective part of this interval left it out while it was alive. */
};

static const uint64_t processor_slots = (uint64_t)1 << 40; /* Past those of any PID. */

enum { MERGE_BATCH_MIN = 256 }; /* Ended processes are merged when so many have piled up. */

static void free_task(Joiner *joiner, JoinedTask *joined);

static void free_list(Joiner *joiner, JoinedList *list) {
    for (size_t i = 0; i < list->count; i++)
        free_task(joiner, list->items[i]);
    free(list->items);
}

static void free_task(Joiner *joiner, JoinedTask *joined) {
    free_list(joiner, &joined->threads);
    if (map_get(&joiner->tasks, joined->slot) == joined)
        map_remove(&joiner->tasks, joined->slot);
    sleep_join_clear(&joined->sleep);
    task_release(joined->sum);
    free(joined);
}

/* Keeps the tasks that the next interval may have, with their totals. */
static void drop_gone(Joiner *joiner, JoinedList *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        JoinedTask *joined = list->items[i];
        if (joined->parts == 0 || (joined->sum->ended && joined->seen_at < joiner->serial)) {
            free_task(joiner, joined);
            continue;
        }
        drop_gone(joiner, &joined->threads);
        joined->parts = 0;
        joined->was_absent = false;
        list->items[kept++] = joined;
    }
    list->count = kept;
}

void joiner_begin(Joiner *joiner) {
    drop_gone(joiner, &joiner->processes);
    drop_gone(joiner, &joiner->processors);
    cgroup_join_begin(&joiner->cgroups);
    joiner->parts = joiner->newly_ended = 0;
}

/* WAITS_FOR comes from the part in which the task waited longest. */
static void add_waits_for(JoinedTask *joined, const Task *part) {
    const bool named = part->waits_for && *part->waits_for;
    const double wait = named ? task_activity(part, ACTIVITY_WAIT)->delta : -1;
    if (joined->parts > 0 && wait <= joined->longest_wait)
        return;
    joined->longest_wait = wait;
    shared_text_share(&joined->sum->waits_for, part->waits_for);
}

/* Only the first part's `departed` is taken: descendants that leave later keep rows of their own,
 * and must not count twice. If the joiner's totals began later than the recorded ones, `departed`
 * cannot be used at all, and the branch becomes a lower bound. */
static void add_departed(const Joiner *joiner, const JoinedTask *joined, const Task *part) {
    if (part->departed && joiner->own_totals)
        joined->sum->ever_lost_children = true;
    else if (part->departed && joined->parts == 0)
        task_set_departed(joined->sum, part->departed);
}

/* A task that is new goes into `list`. */
static JoinedTask *add_task(Joiner *joiner, const Task *part, const JoinedTask *process,
                            JoinedList *list, uint64_t slot) {
    JoinedTask *joined = map_get(&joiner->tasks, slot);
    const bool known =
        joined && task_key_equal(joined->sum->key, part->key) && joined->process == process;
    if (!known) {
        joined = alloc_array(1, sizeof *joined);
        *joined = (JoinedTask){.sum = task_new(NULL), .process = process, .slot = slot};
        joined->sum->chosen = true;
        map_put(&joiner->tasks, slot, joined);
        list->items =
            alloc_reserve(list->items, &list->capacity, list->count + 1, sizeof(JoinedTask *));
        list->items[list->count++] = joined;
    }
    Task *sum = joined->sum;
    /* An earlier part of a selective recording left the task out while it was alive. */
    const bool reappears =
        joiner->draft.selective && (known ? joined->seen_at + 1 < joiner->serial : !part->born);
    joined->was_absent |= reappears && joiner->parts > 1;
    /* A task that started after the joiner's totals did can keep the totals that were recorded. */
    const bool own_totals = joiner->own_totals && (known || reappears);
    if (joined->parts == 0)
        usage_join_begin(&sum->usage);
    fields_merge(RECORD_TASK, sum, part, joined->parts == 0 ? 1 : 0);
    if (part->extras)
        fields_merge(RECORD_EXTRAS, task_edit_extras(sum), part->extras, 1);
    usage_join_add(&sum->usage, part, own_totals);
    if (own_totals && reappears)
        usage_join_mark_partial(&sum->usage, USAGE_TOTALS);
    if (own_totals) {
        sum->ever_lost_children |= part->lost_children;
        sum->counted_since = known ? sum->counted_since : joiner->draft.totals_since;
    } else {
        sum->ever_lost_children = part->ever_lost_children;
        sum->counted_since = part->counted_since;
    }
    add_waits_for(joined, part);
    if (joined->parts == 0)
        sleep_join_clear(&joined->sleep);
    sleep_join_add(&joined->sleep, sum, part, joiner->part_start, joiner->draft.interval);
    add_departed(joiner, joined, part);
    joined->seen_at = joiner->serial;
    joined->parts++;
    return joined;
}

static void add_cpus(Joiner *joiner, const CpuList *part, double weight) {
    CpuList *cpus = &joiner->draft.system.cpus;
    const bool same = cpus->count == part->count;
    joiner->cpus = alloc_resize(joiner->cpus, part->count, sizeof(Cpu));
    *cpus = (CpuList){joiner->cpus, part->count};
    for (size_t i = 0; i < part->count; i++)
        fields_merge(RECORD_CPU, &joiner->cpus[i], &part->items[i], same ? weight : 1);
}

/* Joins all of the part except its tasks. */
static void add_machine(Joiner *joiner, const Snapshot *part, bool first) {
    Snapshot *draft = &joiner->draft;
    const bool timed = draft->interval > 0 && part->interval > 0;
    const double share = timed ? part->interval / (draft->interval + part->interval) : 0;
    const double weight = first ? 1 : share;
    const MachineFigures before = draft->system.machine;
    fields_merge(RECORD_SNAPSHOT, draft, part, weight);
    if (!first)
        machine_join_notes(&draft->system.machine, &before);
    draft->system.pressure_notes =
        notes_merge(first ? 0 : draft->system.pressure_notes, part->system.pressure_notes);
    if (!joiner->own_totals) {
        draft->totals_since = part->totals_since;
        draft->totals_lost = part->totals_lost;
    }
    if (first || *part->oom_victim)
        memcpy(draft->oom_victim, part->oom_victim, sizeof draft->oom_victim);
    add_cpus(joiner, &part->system.cpus, weight);
    cgroup_join_add(&joiner->cgroups, part);
}

/* Adds each process that ended in an earlier part to the first one that has the same key. */
static void merge_ended(Joiner *joiner) {
    JoinedList *list = &joiner->processes;
    JoinedTask **firsts = alloc_array(list->count, sizeof(JoinedTask *));
    TextIndex keys = {0};
    Buffer key = {0};
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        JoinedTask *joined = list->items[i];
        if (joined->sum->ended && joined->parts > 0 && joined->seen_at < joiner->serial &&
            !joined->was_absent && !joined->sum->oom_killed) {
            ended_merge_key(&key, joined->sum, joiner->ended);
            JoinedTask **first = &firsts[text_index_add(&keys, key.data)];
            if (*first) {
                ended_merge((*first)->sum, joined->sum);
                sleep_join_merge(&(*first)->sleep, &joined->sleep, joined->sum);
                free_task(joiner, joined);
                continue;
            }
            *first = joined;
        }
        list->items[kept++] = joined;
    }
    list->count = kept;
    joiner->newly_ended = 0;
    buffer_free(&key);
    text_index_free(&keys);
    free(firsts);
}

void joiner_add(Joiner *joiner, const Snapshot *part) {
    Snapshot *draft = &joiner->draft;
    const bool first = joiner->parts++ == 0;

    joiner->serial++;
    joiner->part_start = first ? 0 : draft->interval;
    if (joiner->ended != ENDED_KEPT_APART && joiner->newly_ended >= MERGE_BATCH_MIN &&
        joiner->newly_ended >= joiner->processes.count / 4)
        merge_ended(joiner);
    add_machine(joiner, part, first);
    for (size_t i = 0; i < part->processes.count; i++) {
        const Task *process = part->processes.items[i];
        JoinedTask *joined =
            add_task(joiner, process, NULL, &joiner->processes, task_slot(process));
        draft->totals_lost |= process->ended;
        joiner->newly_ended += process->ended;
        for (size_t j = 0; j < process->threads.count; j++)
            add_task(joiner, process->threads.items[j], joined, &joined->threads,
                     task_slot(process->threads.items[j]));
    }
    for (size_t i = 0; i < part->processors.count; i++) {
        const Task *cpu = part->processors.items[i];
        add_task(joiner, cpu, NULL, &joiner->processors,
                 processor_slots | (uint32_t)cpu->processor);
    }
}

/* A rate is over the whole joined interval, also for a task that lived through only a part of it.
 * One that was alive but left out of some parts, as by --where, has only a lower bound. */
static Task *make_record(const Joiner *joiner, const JoinedTask *joined, const Task *process) {
    Task *record = task_copy(joined->sum, process);
    Usage *usage = &record->usage;
    if (joiner->parts > 1) {
        usage->seconds = joiner->draft.interval;
        for (EventSet rest = usage->counted; rest; rest &= rest - 1)
            usage_edit_count(usage, events_first(rest))->seconds = usage->seconds;
    }
    const bool left_alive =
        joiner->draft.selective && joined->seen_at < joiner->serial && !record->ended;
    SleepJoin sleep = joined->sleep;
    if (joined->was_absent || left_alive) {
        usage_join_mark_partial(usage, USAGE_DELTAS);
        sleep.has_gap = true;
    }
    sleep_join_finish(sleep, record, joiner->draft.interval);
    if (left_alive)
        usage_join_mark_partial(usage, USAGE_TOTALS);
    for (size_t i = 0; i < joined->threads.count; i++)
        if (joined->threads.items[i]->parts > 0)
            task_list_add(&record->threads, make_record(joiner, joined->threads.items[i], record));
    return record;
}

/* A task that no part had is left over from the joined interval before. */
static TaskList make_records(const Joiner *joiner, const JoinedList *list) {
    TaskList records = {0};
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->parts > 0)
            task_list_add(&records, make_record(joiner, list->items[i], NULL));
    return records;
}

const Snapshot *joiner_snapshot(Joiner *joiner) {
    joiner->draft.processes = make_records(joiner, &joiner->processes);
    joiner->draft.processors = make_records(joiner, &joiner->processors);
    cgroup_join_finish(&joiner->cgroups, &joiner->draft);
    return snapshot_seal_and_release(&joiner->draft);
}

static void restart_totals_of(const JoinedList *list, double now) {
    for (size_t i = 0; i < list->count; i++) {
        task_restart_totals(list->items[i]->sum, now);
        restart_totals_of(&list->items[i]->threads, now);
    }
}

void joiner_restart_totals(Joiner *joiner) {
    Snapshot *draft = &joiner->draft;
    restart_totals_of(&joiner->processes, draft->now);
    restart_totals_of(&joiner->processors, draft->now);
    draft->totals_since = draft->now;
    draft->totals_lost = false;
    joiner->own_totals = true;
}

void joiner_free(Joiner *joiner) {
    free_list(joiner, &joiner->processes);
    free_list(joiner, &joiner->processors);
    map_free(&joiner->tasks);
    cgroup_join_free(&joiner->cgroups);
    free(joiner->cpus);
    *joiner = (Joiner){0};
}
