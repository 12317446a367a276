#include "model/task.h"

#include "base/pool.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define AS_FIELD_IN(Type, member, type, merge)                                                     \
    {#member, FIELD_##type, AT(Type, member), MERGE_##merge, false},
#define AS_TASK_FIELD(c_type, member, type, source, merge, group)                                  \
    AS_FIELD_IN(Task, member, type, merge)
#define AS_EXTRAS_FIELD(c_type, member, type, source, merge, group)                                \
    AS_FIELD_IN(Extras, member, type, merge)
#define AS_NAME(id, name, traits) name,

/* clang-format off */
const Field task_field_table[EXTRAS_FIELDS_END] = {
    {"pid",         FIELD_SIGNED,   AT(Task, key.pid),         MERGE_LAST,  false},
    {"start_ticks", FIELD_UNSIGNED, AT(Task, key.start_ticks), MERGE_LAST,  false},
    {"seconds",     FIELD_SECONDS,  AT(Task, usage.seconds),   MERGE_LAST,  false},
    {"gaps",        FIELD_EVENTS,   AT(Task, usage.gaps),      MERGE_APART, false},
    {"uncounted",   FIELD_NOTES,    AT(Task, usage.uncounted), MERGE_APART, false},
    TASK_FIELDS(SKIP_ROW, AS_TASK_FIELD)
    EXTRAS_FIELDS(SKIP_ROW, AS_EXTRAS_FIELD)
};
/* clang-format on */

const char *const source_names[SOURCE_COUNT] = {ALL_SOURCES(AS_NAME)};

Notes task_source_notes(const Task *task, Sources source, bool offline) {
    if (source & SOURCES_PER_PROCESS)
        task = task->process;
    if (task->denied & source)
        return NOTE_DENIED;
    if (task->absent & source)
        return offline ? NOTE_OFFLINE : NOTE_UNSUPPORTED;
    if (source & SOURCES_OF_EXTRAS && !task->extras)
        return NOTE_PENDING;
    if ((task->known & source) != source)
        return NOTE_PENDING;
    return task->unconfirmed & source ? NOTE_APPROXIMATE : 0;
}

const void *task_field_holder(const Task *task, TaskFieldId id, Sources source) {
    if (source & SOURCES_PER_PROCESS)
        task = task->process;
    assert(id < TASK_FIELDS_END || task->extras);
    return id < TASK_FIELDS_END ? (const void *)task : task->extras;
}

const char *task_command(const Task *task) {
    const char *command = task->process->command;
    return command && *command ? command : task->process->comm;
}

double task_rate_percent(const Task *task, size_t activity) {
    const double seconds = task->usage.seconds;
    return seconds > 0 ? 100 * task_activity(task, activity)->delta / seconds : 0;
}

double task_awake_percent(const Task *task) {
    return task_rate_percent(task, ACTIVITY_CPU) + task_rate_percent(task, ACTIVITY_WAIT);
}

const Extras *task_sleep(const Task *task) {
    const Extras *extras = task->known & SOURCE_SLEEP ? task->extras : NULL;
    return extras && !(extras->sleep_notes & NOTES_MISSING) ? extras : NULL;
}

double task_held_up_percent(const Task *task) {
    const Extras *sleep = task_sleep(task);
    return sleep ? sleep->disk_percent + sleep->lock_percent + sleep->behind_percent : 0;
}

static Pool records = {.size = sizeof(Task)};

Task *task_new(const Task *process) {
    Task *task = memset(pool_take(&records), 0, sizeof *task);
    task->references = 1;
    task->process = process ? process : task;
    task->usage = usage_pending();
    return task;
}

const Task *task_hold(const Task *process) {
    assert(!task_is_thread(process));
    ((Task *)process)->references++;
    return process;
}

static void hold_text(const char *text) {
    shared_text_hold(text);
}

/* The table is constant, so once the loop is unrolled only the texts are left of it. */
static inline void for_each_text(const Task *task, void (*visit)(const char *text)) {
#pragma GCC unroll 128
    for (size_t id = 0; id < EXTRAS_FIELDS_END; id++) {
        const Field *field = &task_field_table[id];
        const void *holder = id < TASK_FIELDS_END ? (const void *)task : task->extras;
        if (field->type == FIELD_TEXT && holder)
            visit(*(const char *const *)field_place(holder, field));
    }
}

void task_release(const Task *task) {
    Task *own = (Task *)task;
    if (!own || --own->references > 0)
        return;
    for (size_t i = 0; i < own->threads.count; i++)
        task_release(own->threads.items[i]);
    task_list_free(&own->threads);
    for_each_text(own, shared_text_release);
    task_set_departed(own, NULL);
    usage_free(&own->usage);
    free((Extras *)own->extras);
    pool_give_back(&records, own);
}

Task *task_copy(const Task *task, const Task *process) {
    Task *copy = memcpy(pool_take(&records), task, sizeof *task);
    copy->references = 1;
    copy->process = process ? process : copy;
    copy->usage = usage_copy(&task->usage);
    copy->extras = alloc_copy(task->extras, task->extras != NULL, sizeof(Extras));
    for_each_text(copy, hold_text);
    copy->departed = NULL;
    task_set_departed(copy, task->departed);
    const size_t count = task->threads.count;
    if (count == 1)
        copy->threads = (TaskList){&copy->only_thread, 1, 0};
    else
        copy->threads =
            (TaskList){alloc_copy(task->threads.items, count, sizeof(Task *)), count, count};
    for (size_t i = 0; i < count; i++)
        copy->threads.items[i] = task_copy(task->threads.items[i], copy);
    return copy;
}

Extras *task_edit_extras(Task *task) {
    if (!task->extras)
        task->extras = alloc_array(1, sizeof *task->extras);
    return (Extras *)task->extras;
}

void task_set_departed(Task *task, const Usage *totals) {
    Usage *old = (Usage *)task->departed;
    if (totals) {
        const Usage copy = usage_copy(totals);
        task->departed = alloc_copy(&copy, 1, sizeof copy);
    } else {
        task->departed = NULL;
    }
    if (old)
        usage_free(old);
    free(old);
}

void task_add_departed(Task *ancestor, const Task *descendant) {
    if (!ancestor->departed) {
        Usage nothing = usage_pending();
        nothing.uncounted = 0;
        task_set_departed(ancestor, &nothing);
    }
    const Usage *const terms[] = {&descendant->usage, descendant->departed};
    for (size_t i = 0; i < LENGTH(terms) && terms[i]; i++)
        usage_add((Usage *)ancestor->departed, USAGE_TOTALS, terms[i], USAGE_TOTALS,
                  terms[i]->counted, true);
    if (descendant->ever_lost_children)
        ancestor->ever_lost_children = true;
}

void task_restart_totals(Task *task, double now) {
    usage_restart_totals(&task->usage);
    task_set_departed(task, NULL);
    task->ever_lost_children = false;
    task->counted_since = now;
    for (size_t i = 0; i < task->threads.count; i++)
        task_restart_totals((Task *)task->threads.items[i], now);
}

void task_list_add(TaskList *list, const Task *task) {
    if (list->capacity == 0 && list->count > 0) {
        list->items = alloc_copy(list->items, list->count, sizeof(Task *));
        list->capacity = list->count;
    }
    const bool has_borrowed_slot = list->capacity == 0 && list->items;
    if (list->count == list->capacity && !has_borrowed_slot)
        list->items = alloc_reserve(list->items, &list->capacity, list->count + 1, sizeof(Task *));
    list->items[list->count++] = task;
}

void task_list_free(TaskList *list) {
    if (list->capacity > 0)
        free(list->items);
    *list = (TaskList){0};
}
