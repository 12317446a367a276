#include "ui/meters/coverage.h"

#include "ui/widgets/wording.h"

#include <stdio.h>

static const double coverage_min = 0.95, busy_cores = 0.5;

static bool is_coverage_low(const Ui *ui) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const Selection *selection = &engine_plan(ui->engine)->query.selection;
    /* The first intervals are short, and spent attaching. */
    return !snapshot->selective && !selection->pid_count && !selection->by_user &&
           !selection->command &&
           snapshot->interval >= ui->settings->options[OPTION_DELAY] / 2000.0 &&
           snapshot->system.busy_seconds >= busy_cores * snapshot->interval &&
           engine_coverage(ui->engine) < coverage_min;
}

static bool lacks_descriptors(const Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->processes.count; i++)
        if (snapshot->processes.items[i]->usage.uncounted == NOTE_NO_DESCRIPTORS)
            return true;
    return false;
}

static bool can_switch(const Ui *ui) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    return !engine_snapshot(ui->engine)->past && support->offers_system_wide &&
           !support->system_wide;
}

const char *coverage_offer(const Ui *ui) {
    if (!can_switch(ui) || !ui_table_has_keys(ui) || engine_plan(ui->engine)->paused)
        return NULL;
    if (lacks_descriptors(engine_snapshot(ui->engine)))
        return "A counts system-wide, with few descriptors.";
    return is_coverage_low(ui) ? "A counts all that runs." : NULL;
}

/* Each fits in 80 cells, after the coverage. */
static const char *coverage_advice(const Ui *ui, double coverage) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const double seen = snapshot_coverage(snapshot, engine_needs(ui->engine), 0);
    if (snapshot->counts_lost)
        return " The kernel had no room for the rest; see (rest).";
    if (seen - coverage > 1 - seen)
        return " Busy processes lack counters: see pmutop --doctor";
    if (snapshot->contained)
        return " The rest is outside this container, or brief.";
    if (snapshot->system_wide)
        return " The rest is interrupts, or hidden processes.";
    return coverage_offer(ui) ? " The rest is short-lived. A counts all that runs."
                              : " To count short-lived processes: pmutop -- COMMAND";
}

void coverage_draw_line(const Ui *ui, Pen pen) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const bool wide =
        snapshot->past ? snapshot->system_wide : engine_counting_support(ui->engine)->system_wide;
    if (coverage_offer(ui) && lacks_descriptors(snapshot)) {
        pen_take(&pen, 1);
        wording_write_whole(&pen, LOOK_WARNING, coverage_offer(ui));
    } else if (is_coverage_low(ui)) {
        const double coverage = engine_coverage(ui->engine);
        char share[48];
        snprintf(share, sizeof share, " Coverage %d%% of busy time.", (int)(100 * coverage));
        if (wording_write_whole(&pen, LOOK_WARNING, share))
            wording_write_whole(&pen, LOOK_WARNING, coverage_advice(ui, coverage));
    } else if (wide) {
        pen_write_right(&pen, LOOK_VALUE, "counting system-wide ");
    }
}
