#include "table/groups/group.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/cgroup_name.h"

#include <stdlib.h>
#include <string.h>

enum { CGROUP_NAMES_MAX = 8192 };

static const char overflow_name[] = "(other)";

const GroupByInfo group_by_table[GROUP_BY_COUNT] = {
    [GROUP_BY_NONE] = {"none", "PID"},     [GROUP_BY_COMM] = {"comm", "COMM"},
    [GROUP_BY_USER] = {"user", "USER"},    [GROUP_BY_CGROUP] = {"cgroup", "CGROUP"},
    [GROUP_BY_CPU] = {"cpu", "PROCESSOR"},
};

const char *group_title(const Group *group) {
    return group->kind == GROUP_FOLD ? group->members.items[0]->comm : group->name;
}

static bool has_name(const void *group, const void *name) {
    return strcmp(((const Group *)group)->name, name) == 0;
}

static uint64_t name_slot(const GroupTotals *grouping, const char *name) {
    return map_probe(&grouping->by_name, map_hash_text(name), has_name, name);
}

Group *group_totals_find(const GroupTotals *grouping, const char *name) {
    return map_get(&grouping->by_name, name_slot(grouping, name));
}

static void index_group(GroupTotals *grouping, Group *group) {
    map_put(&grouping->by_name, name_slot(grouping, group->name), group);
}

static void forget_cgroup_names(GroupTotals *grouping) {
    text_index_free(&grouping->cgroup_paths);
    string_list_free(&grouping->cgroup_names);
}

const char *group_totals_cgroup_name(GroupTotals *grouping, const char *path) {
    if (grouping->cgroup_paths.count > CGROUP_NAMES_MAX)
        forget_cgroup_names(grouping);
    const size_t number = text_index_add(&grouping->cgroup_paths, path);
    if (number == grouping->cgroup_names.count) {
        Buffer clean = {0};
        char *name = cgroup_name(path);
        buffer_add(&clean, "");
        text_clean(&clean, name);
        string_list_add(&grouping->cgroup_names, clean.data);
        buffer_free(&clean);
        free(name);
    }
    return grouping->cgroup_names.items[number];
}

static Group *create(GroupTotals *grouping, const char *name) {
    Group *group = alloc_array(1, sizeof *group);
    group->name = alloc_string(name);
    group->column = column_find_builtin(group_by_table[grouping->by].column);
    group->kind = grouping->namer.name           ? GROUP_FOLD
                  : grouping->by == GROUP_BY_CPU ? GROUP_OF_CPU
                                                 : GROUP_OF_PROCESSES;
    group->serial = ++grouping->serials;
    group->place = ++grouping->places;
    group->sum = usage_pending();
    grouping->groups =
        alloc_reserve(grouping->groups, &grouping->capacity, grouping->count + 1, sizeof(Group *));
    grouping->groups[grouping->count++] = group;
    index_group(grouping, group);
    return group;
}

static void destroy(Group *group) {
    usage_free(&group->sum);
    task_list_free(&group->members);
    free(group->name);
    free(group);
}

static const char *name_of(GroupTotals *grouping, const Task *task) {
    if (grouping->namer.name)
        return grouping->namer.name(grouping->namer.context, task);
    if (grouping->by == GROUP_BY_CPU)
        return task->comm;
    if (grouping->by == GROUP_BY_CGROUP && task->cgroup && *task->cgroup)
        return group_totals_cgroup_name(grouping, task->cgroup);
    const char *owner = grouping->by == GROUP_BY_USER && task->user ? task->user : "";
    const char *text = grouping->by == GROUP_BY_COMM ? task->comm : owner;
    Buffer *name = &grouping->scratch;
    buffer_truncate(name, 0);
    text_clean(name, *text ? text : "(unknown)");
    /* A kernel worker renames itself for each job, as in "kworker/0:1-events". */
    if (task->kernel && grouping->by == GROUP_BY_COMM)
        buffer_truncate(name, strcspn(name->data, "/"));
    return name->data;
}

static Group *group_of(GroupTotals *grouping, const Task *task) {
    const char *name = name_of(grouping, task);
    Group *group = group_totals_find(grouping, name);
    if (!group && grouping->limit && grouping->count >= grouping->limit) {
        name = overflow_name;
        group = group_totals_find(grouping, name);
    }
    return group ? group : create(grouping, name);
}

static double time_of(const GroupTotals *grouping, const Task *member, bool totals) {
    const Activity *cpu = &member->usage.activities[ACTIVITY_CPU];
    if (!totals)
        return cpu->delta;
    return grouping->was_reset ? cpu->total : member->cpu_seconds;
}

void group_totals_set_members(GroupTotals *grouping, const TaskList *tasks,
                              const Snapshot *snapshot) {
    for (size_t i = 0; i < grouping->count; i++)
        grouping->groups[i]->members.count = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        Group *group = group_of(grouping, tasks->items[i]);
        task_list_add(&group->members, tasks->items[i]);
        group->last_seen = snapshot->now;
    }
}

static void add_member(const GroupTotals *grouping, Group *group, const Task *member,
                       UsagePart part, EventSet events) {
    const bool totals = part == USAGE_TOTALS;
    const bool ran = totals ? task_activity(member, ACTIVITY_CPU)->total > 0 : member->ran;
    usage_add(&group->sum, USAGE_TOTALS, &member->usage, part, events, ran);
    group->cpu_seconds += time_of(grouping, member, totals);
    group->oom_kills += member->oom_killed;
    /* The unseen children that the member has reaped may have belonged to this group. */
    group->incomplete |= member->lost_children;
    group->ever_incomplete |= member->ever_lost_children;
}

static void gather(GroupTotals *grouping, const TaskList *tasks, const Snapshot *snapshot,
                   EventSet events, UsagePart part) {
    group_totals_set_members(grouping, tasks, snapshot);
    /* Counts that were lost to a full BPF map may have belonged to any group. */
    const bool lost = snapshot->counts_lost && grouping->by != GROUP_BY_CPU;
    for (size_t i = 0; i < grouping->count; i++) {
        Group *group = grouping->groups[i];
        group->incomplete = lost;
        group->ever_incomplete |= lost;
        for (size_t j = 0; j < group->members.count; j++)
            add_member(grouping, group, group->members.items[j], part, events);
    }
}

static int compare_last_seen(const void *a, const void *b) {
    const double left = (*(Group *const *)a)->last_seen;
    const double right = (*(Group *const *)b)->last_seen;
    return (left < right) - (left > right);
}

static void expire(GroupTotals *grouping, double now) {
    size_t empty = 0;
    for (size_t i = 0; i < grouping->count; i++)
        empty += grouping->groups[i]->members.count == 0;
    if (empty > GROUPS_EMPTY_MAX)
        qsort(grouping->groups, grouping->count, sizeof(Group *), compare_last_seen);
    size_t kept = 0;
    empty = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        Group *group = grouping->groups[i];
        const bool stale = grouping->limit && now - group->last_seen > GROUP_EXPIRY_SECONDS;
        /* A command has pmutop's name until its exec, which leaves a group with no totals. */
        const bool unmeasured = group->sum.activities[ACTIVITY_CPU].total_notes & NOTES_MISSING;
        if (group->members.count == 0 && (stale || unmeasured || ++empty > GROUPS_EMPTY_MAX))
            destroy(group);
        else
            grouping->groups[kept++] = group;
    }
    if (kept == grouping->count)
        return;
    grouping->count = kept;
    map_clear(&grouping->by_name);
    for (size_t i = 0; i < kept; i++)
        index_group(grouping, grouping->groups[i]);
}

void group_totals_seed(GroupTotals *grouping, const TaskList *tasks, const Snapshot *snapshot,
                       EventSet events) {
    GroupTotals old = *grouping;
    *grouping = (GroupTotals){.by = old.by,
                              .namer = old.namer,
                              .limit = old.limit,
                              .was_reset = old.was_reset,
                              .serials = old.serials};
    gather(grouping, tasks, snapshot, events, USAGE_TOTALS);
    for (size_t i = 0; i < grouping->count; i++) {
        Group *group = grouping->groups[i];
        const Group *before = group_totals_find(&old, group->name);
        if (snapshot->totals_lost && group->kind == GROUP_OF_PROCESSES)
            group->ever_incomplete = true;
        if (before && before->column == group->column) {
            group->serial = before->serial;
            group->opened = before->opened;
        }
    }
    group_totals_free(&old);
}

void group_totals_advance(GroupTotals *grouping, const TaskList *tasks, const Snapshot *snapshot,
                          EventSet events) {
    gather(grouping, tasks, snapshot, events, USAGE_DELTAS);
    expire(grouping, snapshot->now);
}

void group_totals_add_rest(GroupTotals *grouping, const Usage *whole) {
    Group *other = group_totals_find(grouping, overflow_name);
    Usage *sum = &(other ? other : create(grouping, overflow_name))->sum;
    for (size_t id = 0; id < ACTIVITY_COUNT; id++) {
        const Activity *all = usage_activity(whole, id);
        double rest = all->total;
        for (size_t i = 0; i < grouping->count; i++)
            rest -= usage_activity(&grouping->groups[i]->sum, id)->total;
        usage_add_interval(sum, id, rest > 0 ? rest : 0,
                           all->total_notes & NOTES_MISSING ? NOTE_PARTIAL : all->total_notes,
                           true);
    }
    for (EventSet events = whole->counted; events; events &= events - 1) {
        const size_t event = events_first(events);
        const Tally *all = &usage_count(whole, event)->total;
        double rest = tally_sum(all, ALL_CORE_TYPES);
        for (size_t i = 0; i < grouping->count; i++) {
            const Count *count = usage_count(&grouping->groups[i]->sum, event);
            rest -= count ? tally_sum(&count->total, ALL_CORE_TYPES) : 0;
        }
        const Tally missed = {.parts = {rest > 0 ? rest : 0}, .notes = all->notes};
        tally_accumulate(&usage_edit_count(sum, event)->total, &missed, true);
    }
}

void group_totals_free(GroupTotals *grouping) {
    for (size_t i = 0; i < grouping->count; i++)
        destroy(grouping->groups[i]);
    free(grouping->groups);
    forget_cgroup_names(grouping);
    map_free(&grouping->by_name);
    buffer_free(&grouping->scratch);
    *grouping = (GroupTotals){0};
}
