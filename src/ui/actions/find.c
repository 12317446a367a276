#include "table/filter.h"
#include "ui/actions/actions.h"
#include "ui/table/selection.h"
#include "ui/widgets/menu.h"
#include "ui/widgets/prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PID_DIGITS_LIMIT = 100000000 };

static const BarItem filter_bar[] = {
    {"Enter", "Done", INPUT_ENTER}, {"Esc", "Clear", INPUT_ESCAPE}, {0}};

static bool select_match(Ui *ui, size_t start, size_t step) {
    const Table *table = engine_table(ui->engine);
    const char *pattern = buffer_text(&ui->prompt.text);
    for (size_t i = 0; *pattern && i < table->count; i++) {
        const size_t index = (start + i * step) % table->count;
        const Row *row = &table->rows[index];
        if (row->task ? filter_matches_task(pattern, row->task)
                      : filter_matches(pattern, group_title(row->group))) {
            selection_set(ui, index);
            ui->table.following = true;
            return true;
        }
    }
    return !*pattern;
}

static void react_to_search(Ui *ui, PromptEvent event, Input input) {
    const size_t count = engine_table(ui->engine)->count;
    if (event == PROMPT_CHANGED) {
        ui->prompt.failed = !select_match(ui, 0, 1);
    } else if (input.code == INPUT_F(3) || input.code == INPUT_F(15)) {
        const size_t step = input.code == INPUT_F(3) ? 1 : count - 1;
        ui->prompt.failed = !select_match(ui, ui->table.list.cursor + step, step);
    } else if (event == PROMPT_OTHER_KEY && !selection_move(ui, input)) {
        ui->prompt.label = NULL;
    }
    if (ui->prompt.label)
        return;
    buffer_truncate(&ui->search, 0);
    buffer_add(&ui->search, event == PROMPT_DONE ? buffer_text(&ui->prompt.text) : "");
    ui->table.following = ui->table.following && event == PROMPT_DONE;
    engine_plan(ui->engine)->searching = false;
    ui_apply(ui);
    if (event == PROMPT_OTHER_KEY)
        ui->passed_on = input;
}

ACTION(action_search) {
    const bool goes_on = input.code != '/' && ui->search.length > 0;
    prompt_open(ui, "Search", goes_on ? ui->search.data : "", prompt_search_bar, react_to_search);
    ui->prompt.offered = goes_on;
    engine_plan(ui->engine)->searching = true;
    ui_apply(ui);
    if (goes_on)
        react_to_search(ui, PROMPT_OTHER_KEY, input);
}

static void react_to_filter(Ui *ui, PromptEvent event, Input input) {
    if (event == PROMPT_OTHER_KEY && !selection_move(ui, input)) {
        ui->prompt.label = NULL;
        if (input.code != INPUT_F(4))
            ui->passed_on = input;
    }
    if (event != PROMPT_CHANGED && event != PROMPT_CANCELLED)
        return;
    buffer_truncate(&ui->filter, 0);
    buffer_add(&ui->filter, event == PROMPT_CHANGED ? buffer_text(&ui->prompt.text) : "");
    ui->table.must_reveal = ui->table.anchored;
    ui_apply(ui);
}

ACTION(action_filter) {
    prompt_open(ui, "Filter", buffer_text(&ui->filter), filter_bar, react_to_filter);
}

static bool starts_with_digits(int32_t number, int32_t digits) {
    while (number > digits)
        number /= 10;
    return number == digits;
}

ACTION(action_type_pid) {
    const Table *table = engine_table(ui->engine);
    int32_t *typed = &ui->table.typed_pid;
    *typed = (*typed < PID_DIGITS_LIMIT ? *typed : 0) * 10 + (int32_t)(input.code - '0');
    size_t best = table->count;
    for (size_t i = 0; i < table->count; i++) {
        const Task *task = table->rows[i].task;
        if (task && starts_with_digits(task->key.pid, *typed) &&
            (best == table->count || task->key.pid < table->rows[best].task->key.pid))
            best = i;
    }
    selection_set(ui, best);
    ui_say(ui, best < table->count ? LOOK_PLAIN : LOOK_WARNING,
           best < table->count ? "PID %d" : "No PID starts with %d.", *typed);
    if (best == table->count)
        *typed = 0;
}

static void choose_user(Ui *ui, const Menu *menu, const MenuItem *item) {
    (void)menu;
    Selection *selection = &engine_plan(ui->engine)->query.selection;
    selection->by_user = item->value >= 0;
    selection->user_name = NULL;
    selection->uid = selection->by_user ? (uint32_t)item->value : 0;
    snprintf(ui->user_name, sizeof ui->user_name, "%s", item->label);
    ui->table.list.top = 0;
    ui_apply(ui);
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const MenuItem *)a)->label, ((const MenuItem *)b)->label);
}

ACTION(action_choose_user) {
    const Selection *selection = &engine_plan(ui->engine)->query.selection;
    const TaskList *processes = &engine_snapshot(ui->engine)->processes;
    engine_fill_tasks(ui->engine, processes->items, processes->count, SOURCE_OWNER);
    processes = &engine_snapshot(ui->engine)->processes;
    Menu *menu = menu_open(ui, "Show processes of", "Show", choose_user);
    menu_add(menu, "All users", -1);
    Map seen = {0};
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        if (process->known & SOURCE_OWNER && !map_get(&seen, process->uid)) {
            map_put(&seen, process->uid, menu);
            menu_add(menu, process->user, process->uid);
        }
    }
    map_free(&seen);
    qsort(menu->items + 1, menu->count - 1, sizeof(MenuItem), compare_labels);
    menu_select(menu, selection->by_user ? (int64_t)selection->uid : -1);
}
