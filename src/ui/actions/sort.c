#include "ui/actions/actions.h"
#include "ui/table/screen_edit.h"
#include "ui/table/selection.h"
#include "ui/table/status.h"
#include "ui/table/wait_estimate.h"
#include "ui/widgets/menu.h"

static void sort_by(Ui *ui, const Column *column, bool reverse) {
    screen_set_order(ui, column, reverse);
    ui_apply(ui);
    selection_show_top(ui);
    const char *why = status_why_missing(ui, column);
    if (why)
        ui_say(ui, LOOK_WARNING, "%s is -1: %s.", column->name, why);
    else if (!screen_shows(ui, column))
        ui_say(ui, LOOK_PLAIN, "Sorted by %s, which this screen does not show.", column->name);
}

/* A formula may hide the built-in column. */
static const Column *column_named(Ui *ui, const char *name) {
    Error ignored;
    const Column *column = catalog_find(engine_catalog(ui->engine), name, &ignored);
    return column ? column : column_find_builtin(name);
}

ACTION(action_sort) {
    static const char *const names[] = {
        [SORT_BY_CPU] = "PERCENT_CPU",
        [SORT_BY_MEMORY] = "PERCENT_MEM",
        [SORT_BY_TIME] = "TIME",
        [SORT_BY_PID] = "PID",
    };
    sort_by(ui, column_named(ui, names[argument]), false);
}

/* `misses` is -1 for the reason `why`. */
static void sort_by_estimate(Ui *ui, const Column *misses, const char *why) {
    const Column *estimate = wait_estimate_column();
    const char *why_not = status_why_missing(ui, estimate);
    if (why_not && events_lack_misses(engine_events(ui->engine))) {
        ui_say(ui, LOOK_WARNING, "The order stays, since %s is -1: %s. So is its estimate: %s.",
               misses->name, why, why_not);
    } else if (why_not ||
               engine_events(ui->engine)->items[EVENT_L1D_READ_MISSES].notes & NOTE_DENIED) {
        ui_say(ui, LOOK_WARNING, "The order stays, since %s is -1: %s.", misses->name, why);
    } else {
        if (!screen_shows(ui, estimate))
            screen_add_sort_column(ui, estimate);
        sort_by(ui, estimate, false);
        ui_say(ui, LOOK_PLAIN, "Sorted by %s, an estimate, since cache misses cannot be counted.",
               estimate->title);
    }
}

ACTION(action_sort_by_misses) {
    const Column *first = column_named(ui, "L1D_READ_MISSES");
    const Column *second = column_named(ui, "CACHE_MISSES");
    const char *why = status_why_missing(ui, first);
    const bool has_second = !status_why_missing(ui, second);
    if (why && !has_second) {
        sort_by_estimate(ui, first, why);
        return;
    }
    const bool moves_on = why || (has_second && engine_plan(ui->engine)->query.sort == first);
    const Column *column = moves_on ? second : first;
    screen_add_sort_column(ui, column);
    ui->table.newest = NULL;
    sort_by(ui, column, false);
}

ACTION(action_invert) {
    const Plan *plan = engine_plan(ui->engine);
    const bool picked = input.code == INPUT_PICK_TITLE && input.index < plan->columns.count;
    const Column *column = picked ? plan->columns.items[input.index] : plan->query.sort;
    sort_by(ui, column, column == plan->query.sort && !plan->query.reverse);
}

static void choose_sort(Ui *ui, const Menu *menu, const MenuItem *item) {
    (void)menu;
    const Column *column = column_named(ui, item->label);
    if (!screen_shows(ui, column))
        screen_add_sort_column(ui, column);
    sort_by(ui, column, false);
}

/* The screen's own columns come first. */
ACTION(action_choose_sort) {
    const Plan *plan = engine_plan(ui->engine);
    Menu *menu = menu_open(ui, "Sort by", "Sort", choose_sort);
    ColumnList all = {0};
    catalog_list(engine_catalog(ui->engine), &all);
    for (size_t i = 0; i < plan->columns.count; i++)
        menu_add(menu, plan->columns.items[i]->name, plan->columns.items[i] == plan->query.sort);
    for (size_t i = 0; i < all.count; i++)
        if (!screen_shows(ui, all.items[i]))
            menu_add(menu, all.items[i]->name, all.items[i] == plan->query.sort)->dim = true;
    column_list_free(&all);
    menu_select(menu, true);
}
