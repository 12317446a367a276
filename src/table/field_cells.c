#include "table/field_cells.h"

#include "table/groups/group.h"
#include "table/sleep_cells.h"

#include <math.h>

/* A process's CPU clock cannot be read once it has ended, so its time may lack the last part. */
static Notes cpu_time_notes(const Usage *usage) {
    return usage->activities[ACTIVITY_CPU].total_notes & NOTES_ESTIMATE;
}

static Notes estimate_notes(const Task *task, Format format) {
    /* A summary's peak of memory comes from the same accounts as its CPU time. */
    if ((format == FORMAT_CPU_TIME && (task->summary || task->ended)) ||
        (format == FORMAT_BYTES && task->summary))
        return cpu_time_notes(&task->usage);
    if (format != FORMAT_DURATION)
        return 0;
    /* The age of a process that has ended is counted up to the refresh that found it gone. */
    return task->ended && !task->summary ? NOTE_APPROXIMATE : field_duration_notes(task);
}

static double number_of(const Task *task, const Column *column, const Snapshot *snapshot) {
    if (column->number)
        return column->number(task, snapshot);
    const double number = field_number(task_field_holder(task, column->field, column->source),
                                       &task_field_table[column->field]);
    return column->in_ticks ? number * snapshot->system.tick_seconds : number;
}

static Cell task_cell(const Task *task, const Column *column, const Snapshot *snapshot) {
    if (task->summary && !column->summarised)
        return (Cell){.value.notes = NOTE_BLANK};
    if (column->source == SOURCE_WAITS_FOR && !snapshot->system_wide)
        return (Cell){.value.notes = NOTE_DISABLED};
    if (column->source == SOURCE_DESCRIPTORS && task->process->ended)
        return (Cell){.value.notes = NOTE_BLANK};
    Notes notes = task_source_notes(task, column->source, snapshot->offline);
    /* The fallback for memory is the rounded figure in `stat`, and for a command line the name. */
    if (notes == NOTE_PENDING && column->has_fallback)
        notes = column->is_command || task->summary ? 0 : NOTE_APPROXIMATE;
    if (column->source == SOURCE_SLEEP)
        notes = sleep_cell_notes(task, column, snapshot);
    if (notes & NOTES_MISSING)
        return (Cell){.value.notes = notes};
    if (column->format != FORMAT_TEXT) {
        const double number = number_of(task, column, snapshot);
        const Notes unknown = snapshot->offline ? NOTE_OFFLINE : NOTE_UNSUPPORTED;
        const Notes all_notes = notes | estimate_notes(task, column->format);
        return (Cell){.value = isnan(number) ? (Value){0, unknown} : (Value){number, all_notes}};
    }
    const char *text = column->text
                           ? column->text(task)
                           : field_text(task_field_holder(task, column->field, column->source),
                                        &task_field_table[column->field]);
    const bool lossy = column->source == SOURCE_WAITS_FOR && snapshot->waits_for_lost;
    return (Cell){.text = text ? text : "", .value.notes = notes | (lossy ? NOTE_PARTIAL : 0)};
}

static Value field_sum(const Row *row, const Column *column, const Snapshot *snapshot) {
    double sum = 0;
    SumNotes notes = {0};
    /* Ended members are left out, except in a fold, which has no others. Even there they are left
     * out of a field that has a source, such as memory, since their peaks do not add up. Sleep is
     * an amount of the interval, like CPU time, so every member's counts. */
    const bool with_ended = column->source == SOURCE_SLEEP ||
                            (row->group && row->group->kind == GROUP_FOLD && !column->source);
    for (size_t i = 0; i < row->member_count; i++) {
        if (row->members[i]->ended && !with_ended)
            continue;
        const Value value = task_cell(row->members[i], column, snapshot).value;
        sum += sum_notes_add(&notes, value.notes, true) ? value.number : 0;
    }
    return (Value){sum, sum_notes(&notes, 0)};
}

/* Whether the group's cell is that of its first member. */
static bool shows_first_member(const Group *group, const Column *column) {
    if (group->kind == GROUP_OF_CPU)
        return column == group->column || column->is_command || column->format == FORMAT_CPU_TIME;
    return group->kind == GROUP_FOLD && (column->hue == HUE_OWNER || column->hue == HUE_STATE ||
                                         column == column_find_builtin("COMM"));
}

Cell field_cell(const Row *row, const Column *column, const Context *context) {
    if (row->group && column->field == TASK_FIELD_cpu_seconds && context->mode == COUNTS_TOTAL)
        return (Cell){.value = {row->group->cpu_seconds,
                                cpu_time_notes(&row->group->sum) |
                                    (row->group->ever_incomplete ? NOTE_PARTIAL : 0)}};
    if (row->group && row->member_count > 0 && shows_first_member(row->group, column))
        return task_cell(row->members[0], column, context->snapshot);
    if (row->group && row->group->kind == GROUP_OF_CPU && column != row->group->column)
        return (Cell){.value.notes = NOTE_BLANK};
    if (column->summed && (row->group || row->members))
        return (Cell){.value = field_sum(row, column, context->snapshot)};
    if (column->source == SOURCE_SLEEP && row->member_count > 0)
        return task_cell(sleep_typical_member(row), column, context->snapshot);
    if (!row->group)
        return task_cell(row->task, column, context->snapshot);
    return column == row->group->column && row->group->kind != GROUP_FOLD
               ? (Cell){.text = row->group->name}
               : (Cell){.value.notes = NOTE_BLANK};
}
