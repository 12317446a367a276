#include "ui/table/stand_in.h"

#include "base/alloc.h"
#include "engine/past.h"

#include <string.h>

static const char *const screens[] = {"Main", "Bottleneck", "L1D"};

const Column *stand_in_column(void) {
    return column_find_builtin("PERCENT_MEMORY_WAIT");
}

static bool is_dead(const Column *column, const Events *events) {
    const Event *cause;
    return column_notes(column, events, &cause) & NOTES_MISSING;
}

static bool is_wanted(Ui *ui, const Events *events) {
    bool is_listed = false;
    for (size_t i = 0; i < LENGTH(screens); i++)
        is_listed |= strcmp(ui->settings->screens[ui->screen].name, screens[i]) == 0;
    const bool is_replay = engine_time_mode(ui->engine) == TIME_MODE_REPLAY;
    return is_listed && ui->settings->options[OPTION_MEMORY_WAIT] &&
           (is_replay
                ? !is_dead(stand_in_column(), engine_events(ui->engine)) &&
                      is_dead(column_find_builtin("L1D_READ_MISSES"), engine_events(ui->engine))
                : events_lack_misses(events));
}

void stand_in_apply(Ui *ui) {
    /* These are the machine's own events, also while the screen is rewound. */
    const Events *events = &engine_catalog(ui->engine)->events;
    Plan *plan = engine_plan(ui->engine);
    ColumnList *columns = &plan->columns;
    size_t place = 0;
    while (place < columns->count && !is_dead(columns->items[place], events))
        place++;
    ui->table.has_stand_in = false;
    if (place == columns->count || !is_wanted(ui, events))
        return;
    if (plan->query.sort == column_find_builtin("L1D_READ_MISSES"))
        plan->query.sort = stand_in_column();
    if (column_list_find(columns, stand_in_column()) < columns->count)
        return;
    column_list_add(columns, stand_in_column());
    for (size_t i = columns->count - 1; i > place; i--)
        columns->items[i] = columns->items[i - 1];
    columns->items[place] = stand_in_column();
    ui->table.has_stand_in = true;
}

bool stand_in_may_hide(const Ui *ui, const Column *column) {
    const ColumnList *turned_on = &ui->table.turned_on;
    const bool is_own =
        (column == stand_in_column() && ui->table.has_stand_in) ||
        (settings_is_builtin_column(&ui->settings->screens[ui->screen], column->name) &&
         string_list_find(ui->extras, column->name) == ui->extras->count);
    return is_own && column_list_find(turned_on, column) == turned_on->count &&
           is_dead(column, engine_events(ui->engine));
}
