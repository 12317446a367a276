#include "ui/ui.h"

#include "base/alloc.h"
#include "ui/table/alerts.h"
#include "ui/table/selection.h"
#include "ui/table/wait_estimate.h"

#include <stdlib.h>

void ui_apply(Ui *ui) {
    Engine *engine = ui->engine;
    Plan *plan = engine_plan(engine);
    plan_use_screen(engine_plan(engine), engine_catalog(engine), ui_screen(ui), ui->extras, NULL);
    wait_estimate_apply(ui);
    const bool asked_before = engine_needs(engine)->system_wide;
    if (plan->group_by == GROUP_BY_CPU && !ui_option(ui, OPTION_SYSTEM_WIDE))
        plan->group_by = GROUP_BY_NONE;
    plan_use_options(engine_plan(engine), ui->settings);
    plan->cpu_ipc = ui_option(ui, OPTION_CPU_IPC);
    plan->query.folds = true;
    /* A group's name stands in the command's place, if there is one. */
    if (plan->group_by &&
        column_list_find(&plan->columns, column_find_builtin("COMMAND")) == plan->columns.count)
        plan_add_column(engine_plan(engine),
                        column_find_builtin(group_by_table[plan->group_by].column));
    /* The detail view says how its process ended. */
    if (plan->focus.pid)
        plan_add_column(plan, column_find_builtin("EXIT"));
    plan->query.hides_containers = !ui_option(ui, OPTION_CONTAINERS);
    plan->command_sources =
        (ui_option(ui, OPTION_MERGED_COMMAND) ? (Sources)SOURCE_EXE : 0) |
        (ui_option(ui, OPTION_HIGHLIGHT_REPLACED) ? (Sources)SOURCE_REPLACED : 0);
    plan->query.filter = buffer_text(&ui->filter);
    plan->query.ended = ui_option(ui, OPTION_HIGHLIGHT_CHANGES) ? ENDED_SHOWN : ENDED_HIDDEN;
    plan->linger_seconds = plan->query.ended == ENDED_SHOWN ? ui->highlight_seconds : 0;
    alerts_keep_endings(ui);
    const bool unmeasured = engine_apply(engine);
    ui->remeasure = ui->remeasure || unmeasured;
    if (unmeasured && plan->paused)
        ui_say(ui, LOOK_WARNING, "What was not measured before the pause comes once Z ends it.");
    const char *obstacle = engine_counting_support(engine)->system_wide_obstacle;
    if (!asked_before && engine_needs(engine)->system_wide && obstacle)
        ui_say(ui, LOOK_WARNING, "Cannot count system-wide: %s.", obstacle);
    selection_find(ui);
}

void *ui_open(Ui *ui, const ViewKind *kind, const BarItem *bar, size_t size) {
    View *view = alloc_array(1, size);
    *view = (View){.kind = kind, .bar = bar, .below = ui->view};
    return ui->view = view;
}

void ui_close(Ui *ui) {
    View *view = ui->view;
    if (!view)
        return;
    ui->view = view->below;
    if (view->kind->close)
        view->kind->close(ui, view);
    free(view);
}

bool input_leaves(Input input) {
    return input.code == INPUT_ESCAPE || input.code == INPUT_F(10) || input.code == 'q';
}
