#include "engine/marking.h"

#include "engine/state.h"

bool engine_is_tagged(const Engine *engine, const Task *task) {
    return marks_has(&engine->marks, MARK_TAGGED, task);
}

void engine_tag(Engine *engine, const Task *task, bool tagged) {
    marks_set(&engine->marks, MARK_TAGGED, task, tagged);
}

void engine_tag_family(Engine *engine, const Task *ancestor) {
    TaskList family = {0};
    tree_list_descendants(&engine_snapshot(engine)->processes, ancestor, &family);
    engine_tag(engine, ancestor, true);
    for (size_t i = 0; i < family.count; i++)
        engine_tag(engine, family.items[i], true);
    task_list_free(&family);
}

void engine_untag_all(Engine *engine) {
    marks_clear(&engine->marks, MARK_TAGGED);
}

static bool is_closed(const Engine *engine, const Row *row) {
    return row->group ? !row->group->opened : marks_has(&engine->marks, MARK_COLLAPSED, row->task);
}

static void set_closed(Engine *engine, const Row *row, bool closed) {
    GroupTotals *grouping = row->group && row->group->kind == GROUP_FOLD
                                ? &engine->table.folds.grouping
                                : &engine_shown(engine)->grouping;
    if (row->group)
        group_totals_find(grouping, row->group->name)->opened = !closed;
    else
        marks_set(&engine->marks, MARK_COLLAPSED, row->task, closed);
}

void engine_fold(Engine *engine, const Row *row) {
    set_closed(engine, row, !is_closed(engine, row));
}

void engine_fold_all(Engine *engine) {
    const Table *table = &engine->table;
    bool any_closed = false;
    for (size_t i = 0; i < table->count; i++)
        any_closed =
            any_closed || (table->rows[i].has_children && is_closed(engine, &table->rows[i]));
    marks_clear(&engine->marks, MARK_COLLAPSED);
    for (size_t i = 0; i < table->count; i++) {
        const Row *row = &table->rows[i];
        set_closed(engine, row,
                   !any_closed && (row->group || (row->has_children && row->depth > 0)));
    }
}
