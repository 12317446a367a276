#include "ui/table/screen_edit.h"

#include "base/alloc.h"
#include "engine/past.h"
#include "ui/table/wait_estimate.h"

#include <string.h>
#include <strings.h>

static bool stands_for(const char *written, const char *name) {
    const Column *titled = column_find_builtin(written) ? NULL : column_find_titled(written);
    return (*name == '{' ? strcmp : strcasecmp)(written, name) == 0 ||
           (titled && strcmp(titled->name, name) == 0);
}

static size_t find_name(const StringList *names, const char *name) {
    size_t index = 0;
    while (index < names->count && !stands_for(names->items[index], name))
        index++;
    return index;
}

static void remove_name(StringList *names, const char *name) {
    for (size_t index; (index = find_name(names, name)) < names->count;)
        string_list_remove(names, index);
}

bool screen_shows(const Ui *ui, const Column *column) {
    const ColumnList *columns = &engine_plan(ui->engine)->columns;
    return column_list_find(columns, column) < columns->count;
}

void screen_add_column(Ui *ui, const Column *column) {
    StringList *names = &ui_screen(ui)->columns;
    if (names->count >= COLUMNS_MAX)
        ui_say(ui, LOOK_WARNING, "A screen holds at most %d columns.", COLUMNS_MAX);
    else if (!screen_shows(ui, column))
        string_list_insert(names, find_name(names, "COMMAND"), column->name);
    if (column_list_find(&ui->table.turned_on, column) == ui->table.turned_on.count)
        column_list_add(&ui->table.turned_on, column);
    ui->table.newest = column;
    ui_apply(ui);
}

/* The saved copy of the screen, if sorting is to change that too and so last only for this run.
 * What is asked of a recording says little about how the live screen should start. */
static Screen *saved_screen_in_replay(const Ui *ui) {
    const char *name = ui_screen(ui)->saved_name;
    const bool is_replay = engine_time_mode(ui->engine) == TIME_MODE_REPLAY;
    return is_replay && name ? settings_find_screen(ui->saved, name) : NULL;
}

void screen_add_sort_column(Ui *ui, const Column *column) {
    Screen *saved = saved_screen_in_replay(ui);
    const size_t before = ui_screen(ui)->columns.count;
    screen_add_column(ui, column);
    if (saved && ui_screen(ui)->columns.count > before)
        string_list_insert(&saved->columns, find_name(&saved->columns, "COMMAND"), column->name);
}

void screen_set_order(Ui *ui, const Column *column, bool reverse) {
    Screen *const screens[] = {ui_screen(ui), saved_screen_in_replay(ui)};
    for (size_t i = 0; i < LENGTH(screens) && screens[i]; i++) {
        alloc_assign(&screens[i]->sort, column->name);
        screens[i]->reverse = reverse;
    }
}

void screen_remove_column(Ui *ui, const Column *column) {
    Screen *screen = ui_screen(ui);
    remove_name(&screen->columns, column->name);
    remove_name(ui->extras, column->name);
    /* Or it would come straight back. */
    if (column == wait_estimate_column() && ui->table.estimate_added)
        ui->settings->options[OPTION_MEMORY_WAIT] = false;
    if (column == engine_plan(ui->engine)->query.sort) {
        alloc_assign(&screen->sort, "PERCENT_CPU");
        screen->reverse = false;
    }
    ui_apply(ui);
}

void screen_swap_columns(Ui *ui, size_t first, size_t second) {
    StringList *names = &ui_screen(ui)->columns;
    const ColumnList *columns = &engine_plan(ui->engine)->columns;
    const size_t a = find_name(names, columns->items[first]->name);
    const size_t b = find_name(names, columns->items[second]->name);
    if (a == names->count || b == names->count) {
        const Column *fixed = columns->items[a == names->count ? first : second];
        ui_say(ui, LOOK_WARNING, "A column %s keeps its place.",
               fixed == wait_estimate_column() && ui->table.estimate_added
                   ? "that stands in for others"
                   : "from the command line");
        return;
    }
    char *name = names->items[a];
    names->items[a] = names->items[b];
    names->items[b] = name;
    ui_apply(ui);
}
