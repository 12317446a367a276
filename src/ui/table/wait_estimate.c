#include "ui/table/wait_estimate.h"

#include "base/alloc.h"
#include "engine/past.h"

#include <string.h>

static const char *const screens[] = {"Main", "Bottleneck", "L1D"};

const Column *wait_estimate_column(void) {
    return column_find_builtin("PERCENT_MEMORY_WAIT");
}

static bool is_uncountable(const Column *column, const Events *events) {
    const Event *cause;
    return column_notes(column, events, &cause) & NOTES_MISSING;
}

static bool is_wanted(Ui *ui, const Events *events) {
    bool is_listed = false;
    for (size_t i = 0; i < LENGTH(screens); i++)
        is_listed |= strcmp(ui->settings->screens[ui->screen].name, screens[i]) == 0;
    const bool is_replay = engine_time_mode(ui->engine) == TIME_MODE_REPLAY;
    return is_listed && ui->settings->options[OPTION_MEMORY_WAIT] &&
           (is_replay ? !is_uncountable(wait_estimate_column(), engine_events(ui->engine)) &&
                            is_uncountable(column_find_builtin("L1D_READ_MISSES"),
                                           engine_events(ui->engine))
                      : events_lack_misses(events));
}

void wait_estimate_apply(Ui *ui) {
    /* These are the machine's own events, also while the screen is rewound. */
    const Events *events = &engine_catalog(ui->engine)->events;
    Plan *plan = engine_plan(ui->engine);
    ColumnList *columns = &plan->columns;
    size_t place = 0;
    while (place < columns->count && !is_uncountable(columns->items[place], events))
        place++;
    ui->table.estimate_added = false;
    if (place == columns->count || !is_wanted(ui, events))
        return;
    if (plan->query.sort == column_find_builtin("L1D_READ_MISSES"))
        plan->query.sort = wait_estimate_column();
    if (column_list_find(columns, wait_estimate_column()) < columns->count)
        return;
    column_list_add(columns, wait_estimate_column());
    for (size_t i = columns->count - 1; i > place; i--)
        columns->items[i] = columns->items[i - 1];
    columns->items[place] = wait_estimate_column();
    ui->table.estimate_added = true;
}

bool wait_estimate_may_hide(const Ui *ui, const Column *column) {
    const ColumnList *turned_on = &ui->table.turned_on;
    const bool is_own =
        (column == wait_estimate_column() && ui->table.estimate_added) ||
        (settings_is_builtin_column(&ui->settings->screens[ui->screen], column->name) &&
         string_list_find(ui->extras, column->name) == ui->extras->count);
    return is_own && column_list_find(turned_on, column) == turned_on->count &&
           is_uncountable(column, engine_events(ui->engine));
}
