#include "table/groups/folds.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { GENERATIONS_MAX = 16 };

/* No other group has so high a serial number, and the screen tells rows apart by that. */
static const uint64_t first_serial = (uint64_t)1 << 48;

static bool is_brief(const Task *process) {
    return process->born && process->ended;
}

/* A collapsed branch is a sum already. */
static bool folds_away(const Row *row) {
    return row->task && !row->members && is_brief(row->task->process);
}

static const char *name_of(void *context, const Task *task) {
    Folds *folds = context;
    buffer_truncate(&folds->name, 0);
    int32_t parent = 0;
    for (size_t i = 0; task && i < GENERATIONS_MAX; i++) {
        buffer_format(&folds->name, "%s/", task->comm);
        parent = task->ppid;
        const Task *const *place = map_get(&folds->by_pid, (uint64_t)parent);
        task = place ? *place : NULL;
    }
    buffer_format(&folds->name, "%d", parent);
    return folds->name.data;
}

static void gather(Folds *folds, const Tree *tree, const Snapshot *snapshot) {
    EventSet events = 0;
    folds->brief.count = 0;
    for (const Row *row = tree->rows; row < tree->rows + tree->count; row++) {
        if (folds_away(row) && !task_is_thread(row->task)) {
            task_list_add(&folds->brief, row->task);
            events |= row->task->usage.counted;
        }
    }
    map_clear(&folds->by_pid);
    for (size_t i = 0; folds->brief.count > 0 && i < snapshot->processes.count; i++)
        if (is_brief(snapshot->processes.items[i]))
            map_put(&folds->by_pid, (uint64_t)snapshot->processes.items[i]->key.pid,
                    &snapshot->processes.items[i]);
    GroupTotals *grouping = &folds->grouping;
    grouping->namer = (GroupNamer){name_of, folds};
    grouping->serials |= first_serial;
    group_totals_seed(grouping, &folds->brief, snapshot, events);
}

void folds_apply(Folds *folds, Tree *tree, const Snapshot *snapshot) {
    gather(folds, tree, snapshot);
    if (folds->brief.count == 0)
        return;
    Tree *folded = &folds->spare;
    folded->count = 0;
    uint32_t *places = alloc_array(tree->count, sizeof *places);
    Map rows_by_group = {0};
    /* A row always comes after its parent's, so `places` already has the parent. */
    for (size_t i = 0; i < tree->count; i++) {
        const Row *row = &tree->rows[i];
        const uint32_t parent =
            tree->links[i].parent == TREE_NONE ? TREE_NONE : places[tree->links[i].parent];
        if (!folds_away(row) || task_is_thread(row->task)) {
            places[i] = folds_away(row) ? parent : tree_add(folded, *row, parent);
            continue;
        }
        const Group *group = group_totals_find(&folds->grouping, name_of(folds, row->task));
        const uint32_t *place = map_get(&rows_by_group, group->serial);
        Row sum = group_row(group);
        sum.has_children = true;
        places[i] = place ? *place : tree_add(folded, sum, parent);
        map_put(&rows_by_group, group->serial, &places[i]);
        if (group->opened)
            tree_add(folded, (Row){.task = row->task}, places[i]);
    }
    tree->count = 0;
    for (size_t i = 0; i < folded->count; i++)
        tree_add(tree, folded->rows[i], folded->links[i].parent);
    map_free(&rows_by_group);
    free(places);
}

void folds_free(Folds *folds) {
    group_totals_free(&folds->grouping);
    task_list_free(&folds->brief);
    map_free(&folds->by_pid);
    buffer_free(&folds->name);
    tree_free(&folds->spare);
}
