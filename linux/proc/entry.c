#include "proc/entry.h"

#include "base/alloc.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

Entry *entry_new(int32_t pid, Entry *process, double now) {
    Entry *entry = alloc_array(1, sizeof *entry);
    Task *task = task_new(process ? entry_edit(process) : NULL);
    task->key.pid = pid;
    task->counted_since = now;
    entry->task = task;
    entry->read_at = now;
    entry->process = process ? process : entry;
    entry->stale = SOURCES_ALL;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        entry->kept[i] = -1;
    return entry;
}

void entry_free(Entry *entry) {
    task_release(entry->process == entry ? entry->task : entry_edit(entry));
    free(entry);
}

Task *entry_edit(Entry *entry) {
    Entry *process = entry->process;
    if (process->task->references > 1) {
        const TaskList *copies = &task_edit(&process->task)->threads;
        const EntryList threads = entry_threads(process);
        assert(threads.count == copies->count);
        for (size_t i = 0; i < threads.count; i++)
            threads.items[i]->task = copies->items[i];
    }
    return (Task *)entry->task;
}

void entry_add_interval(Entry *entry, ActivityId id, double delta, Notes notes, bool ran) {
    const Activity *old = task_activity(entry->task, id);
    if (delta == 0 && old->delta == 0 && old->notes == notes &&
        old->total_notes == notes_accumulate(old->total_notes, notes, ran))
        return;
    Usage *usage = &entry_edit(entry)->usage;
    usage_add_interval(usage, id, delta, notes, ran);
    if (delta != 0)
        usage->seconds = entry->seconds;
}

void entry_begin_interval(Entry *entry, double now) {
    /* The clock knows nothing finer, and whole nanoseconds take less room in history. */
    entry->seconds = rint((now - entry->read_at) * 1e9) / 1e9;
    entry->read_at = now;
    const Task *old = entry->task;
    if (!old->born && !old->ran && !old->execed && !old->lost_children && old->usage.seconds == 0)
        return;
    Task *task = entry_edit(entry);
    task->born = task->ran = task->execed = task->lost_children = false;
    task->usage.seconds = 0;
}

void entry_mark_ran(Entry *entry) {
    Task *task = entry_edit(entry);
    task->ran = true;
    task->usage.seconds = entry->seconds;
}

void entry_expire(Entry *entry, Sources sources) {
    entry->stale |= sources;
    if (entry->task->known & sources & SOURCES_EXPIRING)
        entry_edit(entry)->known &= ~(sources & SOURCES_EXPIRING);
}

static bool is_supplied(const Entry *entry, ActivityId id) {
    return entry->process->supplied >> id & 1;
}

static void add_interval(Entry *entry, ActivityId id, uint64_t gain, Notes notes, bool ran) {
    if (is_supplied(entry, id))
        entry_add_interval(entry, id, 0, 0, false);
    else
        entry_add_interval(entry, id, activity_amount_of(id, gain), notes, ran);
}

void entry_supply(Entry *process, Activities supplied) {
    if (supplied == process->supplied)
        return;
    const Activities changed = supplied ^ process->supplied;
    process->supplied = supplied;
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++)
        if (changed >> id & 1)
            add_interval(process, id, 0, entry_is_primed(process, id) ? 0 : NOTE_PENDING, false);
}

void entry_measure(Entry *entry, ActivityId id, uint64_t raw) {
    const bool primed = entry_is_primed(entry, id);
    const uint64_t gain = primed ? count_gain(entry->raw[id], raw) : entry->task->born ? raw : 0;
    add_interval(entry, id, gain, primed || entry->task->born ? 0 : NOTE_PENDING, false);
    entry->raw[id] = raw;
    entry->primed |= (Activities)(1U << id);
    entry->deltas_are_zero = false;
}

/* System time moves by whole ticks. What exceeds the interval's CPU time is left to the next. */
void entry_measure_system(Entry *entry, uint64_t raw) {
    const bool has_delta = !is_supplied(entry, ACTIVITY_SYSTEM) &&
                           (entry_is_primed(entry, ACTIVITY_SYSTEM) || entry->task->born);
    const uint64_t most = entry->raw[ACTIVITY_SYSTEM] +
                          (uint64_t)(entry->task->usage.activities[ACTIVITY_CPU].delta * 1e9);
    entry_measure(entry, ACTIVITY_SYSTEM, has_delta && raw > most ? most : raw);
}

void entry_miss(Entry *entry, ActivityId id, Notes why) {
    const bool had_reading = entry_is_primed(entry, id);
    add_interval(entry, id, 0, why, had_reading);
    entry->primed &= (Activities) ~(1U << id);
}

static void add_empty_interval(Entry *entry, Notes notes) {
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++)
        if (entry_is_primed(entry, id) || is_supplied(entry, id))
            add_interval(entry, id, 0, notes, false);
}

void entry_zero_deltas(Entry *entry) {
    if (!entry->deltas_are_zero)
        add_empty_interval(entry, 0);
    entry->deltas_are_zero = true;
}

void entry_end(Entry *entry) {
    Task *task = entry_edit(entry);
    /* A zombie has been read since it last ran. */
    task->ran = task->state[0] != 'Z';
    task->usage.seconds = entry->seconds;
    task->ended = true;
    task->state[0] = 'X';
    add_empty_interval(entry, task->ran ? NOTE_PARTIAL : 0);
}

void entry_list_add(EntryList *list, Entry *entry) {
    if (list->count == list->capacity)
        list->items = alloc_reserve(list->items, &list->capacity, list->count + 1, sizeof(Entry *));
    list->items[list->count++] = entry;
}
