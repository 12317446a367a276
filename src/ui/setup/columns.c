/* The checklist of counters, and the page of all columns. */
#include "ui/setup/setup.h"
#include "ui/table/screen_edit.h"
#include "ui/table/status.h"

enum { PANE_SHOWN, PANE_OTHERS };

/* Says whether the column works here. */
static SetupItem describe_column(Ui *ui, Setup *setup, const Column *column) {
    const Event *cause;
    const Notes notes = column_notes(column, engine_events(ui->engine), &cause);
    const char *why = status_why_missing(ui, column);
    buffer_truncate(&setup->text, 0);
    buffer_format(&setup->text, "%s: %s", section_table[column->section].name, column->help);
    const bool counts_event = column->kind == COLUMN_COUNT && column->metric < EVENT_MAX;
    const char *meaning = cause          ? cause->meaning
                          : counts_event ? engine_events(ui->engine)->items[column->metric].meaning
                                         : setup->text.data;
    SetupItem item = {.name = column->name, .text = column->help, .hint = why ? why : meaning};
    setup_set_status(&item, notes);
    return item;
}

static void list_columns(Ui *ui, Setup *setup, bool counters) {
    ColumnList *columns = &setup->columns;
    catalog_list(engine_catalog(ui->engine), columns);
    size_t kept = 0;
    for (size_t i = 0; i < columns->count; i++)
        if (counters ? section_table[columns->items[i]->section].counters
                     : !screen_shows(ui, columns->items[i]))
            columns->items[kept++] = columns->items[i];
    columns->count = kept;
}

/* Those that work here come first, unless counters are off by the user's own choice. */
static void list_counters(Ui *ui, Setup *setup) {
    list_columns(ui, setup, true);
    const Column **columns = setup->columns.items;
    for (size_t i = 0, working = 0; i < setup->columns.count; i++) {
        const Column *column = columns[i];
        if (status_why_missing(ui, column) && !engine_counting_support(ui->engine)->off)
            continue;
        for (size_t j = i; j > working; j--)
            columns[j] = columns[j - 1];
        columns[working++] = column;
    }
}

static void list_others(Ui *ui, Setup *setup) {
    list_columns(ui, setup, false);
}

static size_t count_counters(Ui *ui, Setup *setup, size_t pane) {
    (void)ui;
    (void)pane;
    return setup->columns.count;
}

static SetupItem counter_item(Ui *ui, Setup *setup, size_t pane, size_t index) {
    (void)pane;
    SetupItem item = describe_column(ui, setup, setup->columns.items[index]);
    item.box = screen_shows(ui, setup->columns.items[index]) ? BOX_TICKED : BOX_EMPTY;
    return item;
}

static void counter_input(Ui *ui, Setup *setup, Input input) {
    const Column *column = setup->columns.items[*setup_cursor(setup)];
    if (input.code == ' ')
        (screen_shows(ui, column) ? screen_remove_column : screen_add_column)(ui, column);
}

const SetupPage setup_counters_page = {
    .name = "Counters",
    .titles = {"Counter columns"},
    .name_width = 23,
    .status_width = 11,
    .bar = SETUP_BAR({"Space", "Toggle", ' '}),
    .fill = list_counters,
    .count = count_counters,
    .item = counter_item,
    .input = counter_input,
};

static size_t count_columns(Ui *ui, Setup *setup, size_t pane) {
    return pane == PANE_SHOWN ? engine_plan(ui->engine)->columns.count : setup->columns.count;
}

static SetupItem column_item(Ui *ui, Setup *setup, size_t pane, size_t index) {
    SetupItem item = describe_column(
        ui, setup,
        (pane == PANE_SHOWN ? &engine_plan(ui->engine)->columns : &setup->columns)->items[index]);
    item.status = NULL;
    item.text = pane == PANE_SHOWN ? NULL : item.text;
    return item;
}

static void column_input(Ui *ui, Setup *setup, Input input) {
    const ColumnList *shown = &engine_plan(ui->engine)->columns;
    size_t *cursor = setup_cursor(setup);
    const int step = setup->pane == PANE_SHOWN ? setup_move_step(setup, input, shown->count) : 0;
    if (setup->pane == PANE_OTHERS && (input.code == ' ' || input.code == INPUT_F(5))) {
        const Column *column = setup->columns.items[*cursor];
        screen_add_column(ui, column);
        setup->lists[PANE_SHOWN].cursor = column_list_find(shown, column);
    } else if (input.code == INPUT_F(5)) {
        setup->pane = PANE_OTHERS;
    } else if (step) {
        const Column *column = shown->items[*cursor];
        screen_swap_columns(ui, *cursor, step < 0 ? *cursor - 1 : *cursor + 1);
        *cursor = column_list_find(shown, column);
    } else if (setup->pane == PANE_SHOWN && setup_removes(input)) {
        screen_remove_column(ui, shown->items[*cursor]);
    }
}

const SetupPage setup_columns_page = {
    .name = "Columns",
    .titles = {"Shown", "Available"},
    .name_width = 23,
    .bar = SETUP_BAR({"F5", "Add", INPUT_F(5)}, {"F7", "MoveUp", INPUT_F(7)},
                     {"F8", "MoveDn", INPUT_F(8)}, {"F9", "Remove", INPUT_F(9)}),
    .fill = list_others,
    .count = count_columns,
    .item = column_item,
    .input = column_input,
    .ordered_panes = 1,
};
