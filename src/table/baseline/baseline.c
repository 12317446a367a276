#include "table/baseline/baseline.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_PLACE SIZE_MAX

/* Two boot times that differ by less are one boot, read on a clock that was adjusted. */
static const double same_boot_seconds = 10;

/* The processes of both snapshots that have no counterpart yet. Paired ones become NULL. */
typedef struct {
    Baseline *baseline;
    TaskList shown, old;
} Unpaired;

static void forget_matches(Baseline *baseline) {
    for (size_t i = 0; i < baseline->vanished.count; i++)
        task_release(baseline->vanished.items[i]);
    baseline->vanished.count = 0;
    map_clear(&baseline->vanished_set);
    map_clear(&baseline->counterparts);
}

void baseline_set(Baseline *baseline, const Snapshot *snapshot, const Events *events) {
    const Baseline next = {.snapshot = snapshot ? snapshot_hold(snapshot) : NULL,
                           .events = snapshot ? alloc_copy(events, 1, sizeof *events) : NULL,
                           /* The screen tells groups apart by their serial numbers. */
                           .grouping.serials = (uint64_t)1 << 47};
    forget_matches(baseline);
    task_list_free(&baseline->vanished);
    map_free(&baseline->vanished_set);
    map_free(&baseline->counterparts);
    group_totals_free(&baseline->grouping);
    snapshot_release(baseline->snapshot);
    free(baseline->events);
    *baseline = next;
}

static void pair(Baseline *baseline, const Task **shown, const Task **old) {
    map_put(&baseline->counterparts, (uintptr_t)*shown, (void *)*old);
    *shown = *old = NULL;
}

/* On another boot or machine, an equal PID and start time are a coincidence unless the name is
 * equal too. */
static void pair_by_identity(Unpaired *left, bool same_boot) {
    Map by_pid = {0};
    for (size_t i = 0; i < left->old.count; i++)
        map_put(&by_pid, task_slot(left->old.items[i]), &left->old.items[i]);
    for (size_t i = 0; i < left->shown.count; i++) {
        const Task *process = left->shown.items[i];
        const Task **old = map_get(&by_pid, task_slot(process));
        if (old && *old && task_key_equal((*old)->key, process->key) &&
            (same_boot || strcmp((*old)->comm, process->comm) == 0))
            pair(left->baseline, &left->shown.items[i], old);
    }
    map_free(&by_pid);
}

static bool has_command(const Task *process) {
    return task_command(process) != process->comm;
}

static const char *matching_key(Buffer *key, const Task *process, bool by_name) {
    buffer_truncate(key, 0);
    buffer_format(key, "%s\n%s", process->cgroup ? process->cgroup : "",
                  by_name ? process->comm : task_command(process));
    return key->data;
}

/* Pairs processes of equal command and cgroup, in the order of the two lists. A command line is not
 * always read, so `by_name` goes by the name where one of the two lacks it. */
static void pair_by_command(Unpaired *left, bool by_name) {
    TextIndex keys = {0};
    Buffer key = {0};
    /* For each key, a linked list of places in `old`. */
    size_t *first = alloc_array(left->old.count + 1, sizeof *first);
    size_t *next = alloc_array(left->old.count + 1, sizeof *next);
    for (size_t i = left->old.count; i-- > 0;) {
        if (!left->old.items[i])
            continue;
        const size_t known = keys.count;
        const size_t number =
            text_index_add(&keys, matching_key(&key, left->old.items[i], by_name));
        next[i] = number < known ? first[number] : NO_PLACE;
        first[number] = i;
    }
    for (size_t i = 0; keys.count > 0 && i < left->shown.count; i++) {
        const Task *process = left->shown.items[i];
        const size_t number =
            process ? text_index_find(&keys, matching_key(&key, process, by_name)) : keys.count;
        if (number == keys.count)
            continue;
        size_t *link = &first[number];
        while (*link != NO_PLACE && by_name && has_command(process) &&
               has_command(left->old.items[*link]))
            link = &next[*link];
        if (*link == NO_PLACE)
            continue;
        pair(left->baseline, &left->shown.items[i], &left->old.items[*link]);
        *link = next[*link];
    }
    free(first);
    free(next);
    buffer_free(&key);
    text_index_free(&keys);
}

/* A record that names the process as it was, and adds nothing to any sum. */
static const Task *vanished_record(const Task *old) {
    Task *record = task_copy(old, NULL);
    record->ended = true;
    record->born = record->ran = record->lost_children = record->ever_lost_children = false;
    record->resident_bytes = record->virtual_bytes = record->shared_bytes = record->swapped_bytes =
        0;
    record->cpu_seconds = 0;
    for (size_t id = SLEEP_FIELDS_FIRST; task_sleep(old) && id <= SLEEP_FIELDS_LAST; id++)
        field_copy(task_edit_extras(record), &(Extras){0}, &task_field_table[id]);
    task_set_departed(record, NULL);
    usage_free(&record->usage);
    record->usage = (Usage){0};
    return record;
}

/* Events that the catalog has gained since were not counted then. */
static void add_later_events(Events *own, const Events *shown) {
    for (; own->count < shown->count; own->count++) {
        own->items[own->count] = shown->items[own->count];
        own->items[own->count].notes = NOTE_NOT_RECORDED;
    }
}

void baseline_match(Baseline *baseline, const Context *shown, bool with_ended) {
    const Snapshot *old = baseline->snapshot;
    const TaskList *processes = &shown->snapshot->processes;
    forget_matches(baseline);
    add_later_events(baseline->events, shown->events);
    Unpaired left = {.baseline = baseline};
    for (size_t i = 0; i < processes->count; i++)
        if (with_ended || !processes->items[i]->ended)
            task_list_add(&left.shown, processes->items[i]);
    for (size_t i = 0; i < old->processes.count; i++)
        if (with_ended || !old->processes.items[i]->ended)
            task_list_add(&left.old, old->processes.items[i]);
    pair_by_identity(&left, fabs(old->system.boot_time - shown->snapshot->system.boot_time) <
                                same_boot_seconds);
    pair_by_command(&left, false);
    pair_by_command(&left, true);
    for (size_t i = 0; i < left.old.count; i++) {
        if (!left.old.items[i])
            continue;
        const Task *record = vanished_record(left.old.items[i]);
        task_list_add(&baseline->vanished, record);
        map_put(&baseline->vanished_set, (uintptr_t)record, baseline);
        map_put(&baseline->counterparts, (uintptr_t)record, (void *)left.old.items[i]);
    }
    task_list_free(&left.shown);
    task_list_free(&left.old);
}

bool baseline_has_vanished(const Baseline *baseline, const Task *process) {
    return map_get(&baseline->vanished_set, (uintptr_t)process) != NULL;
}

const Task *baseline_counterpart(const Baseline *baseline, const Task *task) {
    const Task *process = map_get(&baseline->counterparts, (uintptr_t)task->process);
    if (!process || !task_is_thread(task))
        return process;
    for (size_t i = 0; i < process->threads.count; i++)
        if (task_key_equal(process->threads.items[i]->key, task->key))
            return process->threads.items[i];
    return NULL;
}
