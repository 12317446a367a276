#include "table/table.h"

#include "base/alloc.h"
#include "table/filter.h"

#include <stdlib.h>

static bool is_listed(const Task *process, const Query *query) {
    if (query->hides_containers && process->extras && process->extras->in_namespace)
        return false;
    return selection_covers(&query->selection, process) &&
           (query->kernel_threads || !process->kernel);
}

void table_select_members(const Query *query, GroupBy by, const Snapshot *snapshot,
                          TaskList *members) {
    members->count = 0;
    if (by == GROUP_BY_CPU) {
        for (size_t i = 0; i < snapshot->processors.count; i++)
            task_list_add(members, snapshot->processors.items[i]);
        return;
    }
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = task_list_walk(&snapshot->processes, i);
        if (is_listed(process, query) && filter_matches_task(query->filter, process))
            task_list_add(members, process);
    }
}

static void add_if_shown(TaskList *tasks, const Task *task, const Query *query) {
    if ((!task->ended || query->ended == ENDED_SHOWN) &&
        (query->tree || filter_matches_task(query->filter, task)))
        task_list_add(tasks, task);
}

static void keep_matching(TaskList *tasks, const Column *condition, const Context *context) {
    size_t kept = 0;
    for (size_t i = 0; i < tasks->count; i++)
        if (row_meets(&(Row){.task = tasks->items[i]}, condition, context))
            tasks->items[kept++] = tasks->items[i];
    tasks->count = kept;
}

/* For a tree the filter is applied later, by tree.c, which keeps the ancestors of each match. */
static void select_tasks(TaskList *tasks, const Query *query, const Snapshot *snapshot) {
    tasks->count = 0;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = task_list_walk(&snapshot->processes, i);
        if (!is_listed(process, query))
            continue;
        if (query->threads != THREADS_ONLY)
            add_if_shown(tasks, process, query);
        if (threads_have_rows(process, query->threads))
            for (size_t j = 0; j < process->threads.count; j++)
                add_if_shown(tasks, process->threads.items[j], query);
    }
}

/* A group with no members is listed for its totals, or for work that no member accounts for. */
static bool has_row(const Group *group, const Context *context) {
    return group->members.count > 0 || context->mode == COUNTS_TOTAL || group->incomplete;
}

static void add_group_rows(Tree *tree, const GroupTotals *grouping, const Query *query,
                           const Context *context) {
    for (size_t i = 0; i < grouping->count; i++) {
        const Group *group = grouping->groups[i];
        const TaskList *members = &group->members;
        if (!has_row(group, context))
            continue;
        Row row = group_row(group);
        row.has_children = members->count > 0 && group->kind != GROUP_OF_CPU;
        if (!row_meets(&row, query->where, context))
            continue;
        const uint32_t parent = tree_add(tree, row, TREE_NONE);
        if (!group->opened || !row.has_children)
            continue;
        for (size_t j = 0; j < members->count; j++)
            if (!members->items[j]->ended || query->ended == ENDED_SHOWN)
                tree_add(tree, (Row){.task = members->items[j]}, parent);
    }
}

static void select_vanished(TaskList *tasks, const Query *query, const Baseline *baseline) {
    if (query->threads == THREADS_ONLY)
        return;
    for (size_t i = 0; i < baseline->vanished.count; i++) {
        const Task *process = baseline->vanished.items[i];
        if (is_listed(process, query) &&
            (query->tree || filter_matches_task(query->filter, process)))
            task_list_add(tasks, process);
    }
}

/* Groups the baseline as the shown snapshot is, and gives a row to each group that only it has. */
static void add_vanished_groups(Table *table, const GroupTotals *grouping, const Query *query,
                                const Context *context) {
    Baseline *baseline = &table->baseline;
    table_select_members(query, grouping->by, baseline->snapshot, &table->tasks);
    EventSet events = 0;
    for (size_t i = 0; i < table->tasks.count; i++)
        events |= table->tasks.items[i]->usage.counted;
    baseline->grouping.by = grouping->by;
    group_totals_seed(&baseline->grouping, &table->tasks, baseline->snapshot, events);
    for (size_t i = 0; i < baseline->grouping.count; i++) {
        const Row row = {.group = baseline->grouping.groups[i]};
        const Group *shown = group_totals_find(grouping, row.group->name);
        if ((!shown || !has_row(shown, context)) && row_meets(&row, query->where, context))
            tree_add(&table->tree, row, TREE_NONE);
    }
}

void table_build(Table *table, const Query *asked, const GroupTotals *grouping, const Marks *marks,
                 const Context *context) {
    Query whole = *asked;
    whole.ended = context->snapshot->system_wide ? ENDED_SHOWN : asked->ended;
    const Query *query = &whole;
    Tree *tree = &table->tree;
    tree_clear(tree);
    Baseline *baseline = table->baseline.snapshot ? &table->baseline : NULL;
    if (baseline)
        baseline_match(baseline, context, query->ended == ENDED_SHOWN);
    if (grouping->by != GROUP_BY_NONE) {
        add_group_rows(tree, grouping, query, context);
        if (baseline)
            add_vanished_groups(table, grouping, query, context);
    } else {
        select_tasks(&table->tasks, query, context->snapshot);
        if (baseline)
            select_vanished(&table->tasks, query, baseline);
        if (query->where)
            keep_matching(&table->tasks, query->where, context);
        if (query->tree)
            tree_add_by_parent(tree, &table->tasks, query->filter, marks);
        else
            for (size_t i = 0; i < table->tasks.count; i++)
                tree_add(tree, (Row){.task = table->tasks.items[i]}, TREE_NONE);
    }
    if (query->folds && context->snapshot->system_wide)
        folds_apply(&table->folds, tree, context->snapshot);
    for (size_t i = 0; baseline && i < tree->count; i++)
        tree->rows[i].baseline = baseline;
    const SortItem *order =
        sort_rows(&table->sorter, tree->rows, tree->count, query->sort, query->reverse, context);
    tree_flatten(tree, order);
    table->rows = tree->rows;
    table->count = tree->count;
}

void table_free(Table *table) {
    baseline_set(&table->baseline, NULL, NULL);
    task_list_free(&table->tasks);
    tree_free(&table->tree);
    folds_free(&table->folds);
    sorter_free(&table->sorter);
    *table = (Table){0};
}
