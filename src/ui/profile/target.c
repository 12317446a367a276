#include "ui/profile/target.h"

#include "base/alloc.h"
#include "engine/marking.h"
#include "engine/past.h"
#include "ui/table/selection.h"

#include <stdio.h>
#include <stdlib.h>

const ProfileTarget target_machine = {.machine = true, .name = "The whole machine"};

static void add_process(ProfileTarget *target, const Task *process) {
    RESERVE(target->processes, target->capacity, target->count + 1);
    target->processes[target->count++] = process->key;
}

static void target_from_task(ProfileTarget *target, const Task *task) {
    const bool thread = task_is_thread(task);
    target->thread = thread ? task->key.pid : 0;
    target->count = 0;
    add_process(target, task->process);
    snprintf(target->name, sizeof target->name, "%s%d (%s)", thread ? "Thread " : "", task->key.pid,
             task->comm);
}

static bool can_sample(const Engine *engine, const Task *task) {
    return !task->ended || engine_time_mode(engine) != TIME_MODE_LIVE;
}

/* Several tagged threads stand for their processes. */
static bool target_from_tagged(const Engine *engine, ProfileTarget *target) {
    const Table *table = engine_table(engine);
    const Task *last = NULL;
    size_t tagged = 0;
    Map added = {0};
    for (size_t i = 0; i < table->count; i++) {
        const Row *row = &table->rows[i];
        for (size_t j = 0; row->task && j < (row->members ? row->member_count : 1); j++) {
            const Task *task = row->members ? row->members[j] : row->task;
            if (!can_sample(engine, task) || !engine_is_tagged(engine, task))
                continue;
            last = task;
            tagged++;
            if (!map_get(&added, (uintptr_t)task->process))
                add_process(target, task->process);
            map_put(&added, (uintptr_t)task->process, target);
        }
    }
    map_free(&added);
    snprintf(target->name, sizeof target->name, "%zu tagged processes", target->count);
    if (last && target->count == 1)
        target_from_task(target, tagged == 1 ? last : last->process);
    return target->count > 0;
}

static void follow_members(const Plan *plan, const Group *group, ProfileTarget *target) {
    for (size_t i = 0; i < group->members.count; i++) {
        const char *common = sample_filter_group_of(group->members.items[i], plan->group_by);
        if (common && string_list_find(&target->groups, common) == target->groups.count)
            string_list_add(&target->groups, common);
    }
    if (target->groups.count == 0)
        return;
    target->group_by = plan->group_by;
    snprintf(target->name, sizeof target->name, "Group %.100s", group_title(group));
}

/* A group is followed as its members change, unless -p has chosen them. */
static void target_from_group(Engine *engine, const Group *group, ProfileTarget *target) {
    const Plan *plan = engine_plan(engine);
    for (size_t i = 0; i < group->members.count; i++)
        if (can_sample(engine, group->members.items[i]))
            add_process(target, group->members.items[i]);
    snprintf(target->name, sizeof target->name, "Group of %zu: %.100s", target->count,
             group_title(group));
    if (group->kind == GROUP_OF_PROCESSES && !plan->query.selection.pid_count)
        follow_members(plan, group, target);
    if (plan->group_by != GROUP_BY_USER || !target->count || *plan->query.filter ||
        plan->query.selection.pid_count)
        return;
    target->selection = (Selection){.by_user = true, .uid = group->members.items[0]->uid};
    target->count = 0;
    snprintf(target->name, sizeof target->name, "User %.100s", group->name);
}

bool target_from_selection(Ui *ui, ProfileTarget *target) {
    const Plan *plan = engine_plan(ui->engine);
    const Row *row = plan->focus.pid ? NULL : selection_row(ui);
    *target = (ProfileTarget){0};
    if (row && target_from_tagged(ui->engine, target))
        return true;
    if (row && row->group) {
        selection_set(ui, ui->table.list.cursor);
        target_from_group(ui->engine, row->group, target);
        return true;
    }
    const Task *task = selection_task(ui);
    if (task)
        target_from_task(target, task);
    if (task && row && row->members) {
        target->selection.descendants = true;
        snprintf(target->name, sizeof target->name, "Branch %d (%s)", task->key.pid, task->comm);
    }
    return task != NULL;
}

void target_free(ProfileTarget *target) {
    free(target->processes);
    string_list_free(&target->groups);
}

SampleQuery target_query(const ProfileTarget *target, const Plan *plan) {
    if (target->group_by)
        return sample_query_copy(
            &(SampleQuery){.selection = {.by_user = plan->query.selection.by_user,
                                         .uid = plan->query.selection.uid,
                                         .user_name = plan->query.selection.user_name},
                           .text = plan->query.filter,
                           .group_by = target->group_by,
                           .groups = target->groups});
    SampleQuery query = {.selection = target->selection, .thread = target->thread};
    query.selection.pids = alloc_array(target->count + 1, sizeof *query.selection.pids);
    for (size_t i = 0; i < target->count; i++)
        query.selection.pids[query.selection.pid_count++] = target->processes[i].pid;
    if (target->count == 1 && !query.selection.descendants)
        query.start_ticks = target->processes->start_ticks;
    return query;
}

static bool is_alive(const Snapshot *snapshot, TaskKey key) {
    const Task *process = snapshot_find(snapshot, key);
    return process && !process->ended;
}

Selection target_selection(const ProfileTarget *target, const Snapshot *snapshot) {
    Selection selection = target->selection;
    selection.pids = alloc_array(target->count + 1, sizeof *selection.pids);
    for (size_t i = 0; i < target->count; i++)
        if (is_alive(snapshot, target->processes[i]))
            selection.pids[selection.pid_count++] =
                target->thread ? target->thread : target->processes[i].pid;
    return selection;
}

bool target_has_ended(const ProfileTarget *target, const Snapshot *snapshot) {
    for (size_t i = 0; i < target->count; i++)
        if (is_alive(snapshot, target->processes[i]))
            return false;
    return !target->machine && !target->selection.by_user;
}

static bool event_of(Ui *ui, const Column *column, Event *event) {
    Error ignored;
    if (column->share)
        return false;
    for (size_t i = 0; column->formula && i < column->formula->count; i++)
        if (column->formula->steps[i].column &&
            event_of(ui, column->formula->steps[i].column, event))
            return true;
    if (column->kind != COLUMN_COUNT && column->kind != COLUMN_RATIO)
        return false;
    if (column->sampled_as)
        return engine_parse_event(ui->engine, column->sampled_as, event, &ignored);
    *event = engine_events(ui->engine)->items[column->metric];
    return true;
}

Event target_event(Ui *ui, const Column *column) {
    Event event;
    Error ignored;
    if ((column && event_of(ui, column, &event)) ||
        event_of(ui, engine_plan(ui->engine)->query.sort, &event))
        return event;
    for (size_t i = 0; i < ui->extras->count; i++)
        if (*ui->extras->items[i] == '{' &&
            event_of(ui, catalog_find(engine_catalog(ui->engine), ui->extras->items[i], &ignored),
                     &event))
            return event;
    return engine_events(ui->engine)->items[EVENT_CYCLES];
}
