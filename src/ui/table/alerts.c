#include "ui/table/alerts.h"

#include "engine/past.h"
#include "model/ending.h"
#include "table/format.h"
#include "table/limits.h"

#include <string.h>

/* Longer than other messages stay, since the user may be looking elsewhere. A key ends it. */
static const double announcement_seconds = 54;

static const Look nearness_looks[] = {
    [NEARNESS_FAR] = LOOK_PLAIN, [NEARNESS_NEAR] = LOOK_WARNING, [NEARNESS_CRITICAL] = LOOK_BAD};

void alerts_announce_oom_kills(Ui *ui) {
    const Snapshot *snapshot = engine_present(ui->engine);
    if (snapshot->oom_kills == 0 && !*snapshot->oom_victim)
        return;
    const Formatted time = format_time_of_day(snapshot->timestamp);
    const char *victim = *snapshot->oom_victim ? snapshot->oom_victim : "a process";
    if (snapshot->oom_kills > 1)
        ui_say(ui, LOOK_BAD, "Out of memory at %s: the OOM killer killed %s and %.0f more.",
               time.text, victim, snapshot->oom_kills - 1);
    else
        ui_say(ui, LOOK_BAD, "Out of memory at %s: the OOM killer killed %s.", time.text, victim);
    ui->message_until += announcement_seconds;
}

void alerts_keep_endings(Ui *ui) {
    static const double seconds = 30;
    Plan *plan = engine_plan(ui->engine);
    if (!(plan_needs(plan, engine_events(ui->engine)).wants.sources & SOURCE_EXIT))
        return;
    plan->query.ended = ENDED_SHOWN;
    plan->linger_seconds = plan->linger_seconds > seconds ? plan->linger_seconds : seconds;
}

static bool draw_ending(const Ui *ui, Pen *pen, const Row *row) {
    const Context context = engine_context(ui->engine);
    const Cell ending = row_cell(row, column_find_builtin("EXIT"), &context);
    const char *sender = row_cell(row, column_find_builtin("EXIT_SENDER"), &context).text;
    if (!ending.text || !*ending.text)
        return false;
    const bool clean = strcmp(ending.text, ENDING_CLEAN) == 0;
    pen_format(pen, LOOK_PROGRAM, "%s: ", row->task->comm);
    if (strcmp(ending.text, ENDING_OOM_KILL) == 0)
        pen_format(pen, LOOK_BAD, "The OOM killer %skilled it.",
                   ending.value.notes ? "probably " : "");
    else if (sender && *sender)
        pen_format(pen, LOOK_BAD, "Ended by %s from %s.", ending.text, sender);
    else
        pen_format(pen, clean ? LOOK_PLAIN : LOOK_BAD, "Ended with %s.", ending.text);
    return true;
}

bool alerts_draw(Ui *ui, Pen *pen, const Row *row) {
    if (row->task && draw_ending(ui, pen, row))
        return true;
    buffer_truncate(&ui->scratch, 0);
    const Nearness nearness =
        limit_add_warning(&ui->scratch, row_tasks(row), engine_snapshot(ui->engine));
    if (nearness != NEARNESS_FAR)
        pen_format(pen, nearness_looks[nearness], "%s. ", ui->scratch.data);
    return false;
}

Look alerts_cell_look(const Ui *ui, const Row *row, const Column *column, Cell cell) {
    if (column->hue == HUE_NEARNESS)
        return nearness_looks[limit_nearness(row_tasks(row), column, engine_snapshot(ui->engine))];
    if (cell.text)
        return strcmp(cell.text, ENDING_CLEAN) == 0 ? LOOK_DIM : LOOK_BAD;
    return column->format == FORMAT_PERCENT && cell.value.number < 10 ? LOOK_WARNING : LOOK_BAD;
}
