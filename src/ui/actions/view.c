#include "engine/marking.h"
#include "ui/actions/actions.h"
#include "ui/table/selection.h"

ACTION(action_scroll) {
    ui->table.scroll = clamp(ui->table.scroll + argument, 0, SCROLL_ALL);
    ui->table.newest = NULL;
}

ACTION(action_switch_screen) {
    const int count = (int)ui->settings->screen_count;
    ui->screen = (size_t)((input.code == INPUT_PICK_TAB ? (int)input.index
                                                        : (int)ui->screen + argument + count) %
                          count);
    ui->table.scroll = 0;
    ui->table.list.top = 0;
    ui->table.newest = NULL;
    ui_apply(ui);
}

ACTION(action_follow) {
    selection_set(ui, ui->table.list.cursor);
    ui->table.following = !ui->table.following;
}

ACTION(action_pause) {
    engine_pause(ui->engine, !engine_plan(ui->engine)->paused);
    ui_apply(ui);
}

ACTION(action_cycle_option) {
    int32_t *value = &ui->settings->options[argument];
    *value = *value < option_table[argument].most ? *value + 1 : 0;
    ui->table.must_reveal = ui->table.anchored;
    ui_apply(ui);
    if (engine_plan(ui->engine)->group_by &&
        (argument == OPTION_TREE || argument == OPTION_USER_THREADS))
        ui_say(ui, LOOK_WARNING, "That takes effect once grouping is off. g cycles it.");
}

ACTION(action_reset_totals) {
    engine_plan(ui->engine)->was_reset = true;
    engine_restart_totals(ui->engine);
    /* What happened since the last refresh is from before the key too. */
    if (!engine_plan(ui->engine)->paused)
        ui->refresh_now = ui->remeasure = true;
    selection_find(ui);
    ui_say(ui, LOOK_PLAIN, "Totals start again.%s",
           engine_plan(ui->engine)->mode == COUNTS_TOTAL ? "" : " d shows them.");
}

ACTION(action_cycle_group) {
    Plan *plan = engine_plan(ui->engine);
    const Selection *selection = &plan->query.selection;
    const bool has_cpus = engine_snapshot(ui->engine)->processors.count > 0 &&
                          !selection->pid_count && !selection->by_user && !selection->command &&
                          !ui->filter.length;
    plan->group_by = (GroupBy)((plan->group_by + 1) % GROUP_BY_COUNT);
    if (plan->group_by == GROUP_BY_CPU && !has_cpus)
        plan->group_by = GROUP_BY_NONE;
    ui->table.list = (List){.height = ui->table.list.height};
    ui->table.anchored = false;
    ui_apply(ui);
}

/* The change is for this run. Setup has the setting that is saved. */
ACTION(action_switch_counting) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    int32_t *option = &ui->settings->options[OPTION_SYSTEM_WIDE];
    const int32_t before = *option;
    if (engine_plan(ui->engine)->paused || engine_snapshot(ui->engine)->past) {
        ui_say(ui, LOOK_WARNING, "The way of counting cannot change in a pause, or in the past.");
        return;
    }
    *option = !support->system_wide;
    ui_apply(ui);
    if (*option == support->system_wide) {
        ui->saved->options[OPTION_SYSTEM_WIDE] = *option;
        ui_say(ui, LOOK_PLAIN, "Counting %s. Totals start again.",
               *option ? "system-wide" : "per process");
        return;
    }
    *option = before;
    ui_apply(ui);
    ui_say(ui, LOOK_WARNING, "Cannot count system-wide: %s.",
           support->system_wide_obstacle ? support->system_wide_obstacle
                                         : "this is not the live machine");
}

ACTION(action_fold) {
    const Row *row = selection_row(ui);
    if (!row || !row->has_children)
        return;
    selection_set(ui, ui->table.list.cursor);
    engine_fold(ui->engine, row);
    ui_apply(ui);
}

ACTION(action_fold_all) {
    engine_fold_all(ui->engine);
    ui_apply(ui);
}

ACTION(action_quit) {
    ui->quit = true;
}
