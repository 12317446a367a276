#include "ui/table/selection.h"

static RowKey key_of(const Row *row) {
    return row->task ? (RowKey){row->task->key, task_is_thread(row->task), 0}
                     : (RowKey){.group = row->group->serial};
}

const Row *selection_row(const Ui *ui) {
    const Table *table = engine_table(ui->engine);
    return ui->table.list.cursor < table->count ? &table->rows[ui->table.list.cursor] : NULL;
}

void selection_find(Ui *ui) {
    TableState *state = &ui->table;
    const Table *table = engine_table(ui->engine);
    for (size_t i = 0; state->anchored && i < table->count; i++) {
        const RowKey key = key_of(&table->rows[i]);
        if (task_key_equal(key.key, state->selected.key) && key.thread == state->selected.thread &&
            key.group == state->selected.group) {
            state->list.cursor = i;
            return;
        }
    }
    /* It is gone: the selection goes to the row that now has its place, or to the nearest on the
     * screen. */
    List *list = &state->list;
    state->following = false;
    if (list->cursor < list->top || list->cursor >= list->top + list->height)
        list->cursor = list->top;
    list_fit(list, table->count, (int)list->height);
    if (selection_row(ui))
        state->selected = key_of(selection_row(ui));
}

void selection_set(Ui *ui, size_t index) {
    if (index >= engine_table(ui->engine)->count)
        return;
    ui->table.list.cursor = index;
    ui->table.selected = key_of(selection_row(ui));
    ui->table.anchored = ui->table.must_reveal = true;
}

void selection_show_top(Ui *ui) {
    TableState *state = &ui->table;
    state->list.top = 0;
    if (!state->following && state->list.cursor >= state->list.height)
        state->anchored = false;
    if (!state->anchored)
        state->list.cursor = 0;
}

bool selection_move(Ui *ui, Input input) {
    List list = ui->table.list;
    const bool on_screen =
        ui->table.must_reveal || (list.cursor >= list.top && list.cursor < list.top + list.height);
    const bool by_line = input.code == INPUT_UP || input.code == INPUT_DOWN;
    list.cursor = input.code == INPUT_PICK_ROW ? input.index : on_screen ? list.cursor : list.top;
    if (input.code != INPUT_PICK_ROW && (on_screen || !by_line) &&
        !list_move(&list, engine_table(ui->engine)->count, input))
        return false;
    ui->table.list.top = list.top;
    ui->table.following = false;
    selection_set(ui, list.cursor);
    return true;
}

const Task *selection_task(Ui *ui) {
    if (engine_plan(ui->engine)->focus.pid) {
        const Task *process =
            snapshot_find(engine_snapshot(ui->engine), engine_plan(ui->engine)->focus);
        if (process && (!process->ended || engine_snapshot(ui->engine)->past))
            return process;
        ui_say(ui, LOOK_WARNING, "The process has ended.");
        return NULL;
    }
    const Row *row = selection_row(ui);
    selection_set(ui, ui->table.list.cursor);
    if (row && !row->task)
        ui_say(ui, LOOK_WARNING, "That is a group. Open it with + or Enter, and select a process.");
    return row ? row->task : NULL;
}
