#include "ui/table/key_hints.h"

#include "base/alloc.h"
#include "engine/past.h"
#include "ui/table/wait_estimate.h"
#include "ui/widgets/wording.h"

bool key_hints_may_sample(const Ui *ui, const Task *task) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    if (engine_time_mode(ui->engine) == TIME_MODE_REPLAY)
        return true;
    if (support->off || engine_events(ui->engine)->items[EVENT_CYCLES].notes & NOTE_DENIED)
        return false;
    /* A user who may not see into the kernel has no capability for other users' processes either.
     */
    const bool foreign =
        task && task->process->known & SOURCE_OWNER && task->process->uid != ui->uid;
    return !foreign || ui->uid == 0 || support->scope != SCOPE_USER;
}

/* Whether L has a column to sort by. */
static bool has_misses(const Events *events) {
    const EventSet counts = event_bit(EVENT_L1D_READ_MISSES) | event_bit(EVENT_CACHE_MISSES);
    return events_countable(events) & counts ||
           (!column_why_missing(wait_estimate_column(), events, NULL) &&
            !(events->items[EVENT_L1D_READ_MISSES].notes & NOTE_DENIED));
}

void key_hints_draw(const Ui *ui, Pen *pen, const Row *row) {
    const bool has_processes = row && !(row->group && row->group->kind == GROUP_OF_CPU);
    const struct {
        bool works;
        const char *words;
    } hints[] = {
        {row && row->task, "Up/Down: why is it slow?"},
        {has_processes, row && row->group ? "Enter: members" : "Enter: details"},
        {has_processes && key_hints_may_sample(ui, row->task), "f: functions"},
        {has_misses(engine_events(ui->engine)), "L: by misses"},
        {true, engine_plan(ui->engine)->group_by ? "g: next grouping" : "g: groups"},
        {!row, "Tab: next screen"},
    };
    if (ui->prompt.label)
        return;
    for (size_t i = 0; i < LENGTH(hints); i++)
        if (hints[i].works && wording_write_whole(pen, LOOK_LABEL, hints[i].words))
            pen_take(pen, 2);
}
