#include "table/baseline/change.h"

#include "table/baseline/baseline.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Deltas over two intervals are compared as they are if their lengths differ by less. */
static const double length_tolerance = 0.1;

static const Group *old_group(const Row *row) {
    return row->group->kind == GROUP_FOLD
               ? NULL
               : group_totals_find(&row->baseline->grouping, row->group->name);
}

typedef enum { ROW_IN_BOTH, ROW_NEW, ROW_VANISHED } RowPresence;

static RowPresence row_presence(const Row *row) {
    if (!row->baseline)
        return ROW_IN_BOTH;
    if (!row->task) {
        const Group *old = old_group(row);
        return !old ? ROW_NEW : old == row->group ? ROW_VANISHED : ROW_IN_BOTH;
    }
    if (baseline_has_vanished(row->baseline, row->task->process))
        return ROW_VANISHED;
    /* A thread is not called new if the baseline did not follow the threads. */
    const Task *process = baseline_counterpart(row->baseline, row->task->process);
    const bool unknown = process && process->threads.count == 0;
    return unknown || baseline_counterpart(row->baseline, row->task) ? ROW_IN_BOTH : ROW_NEW;
}

const char *row_presence_name(const Row *row) {
    static const char *const names[] = {[ROW_NEW] = "new", [ROW_VANISHED] = "vanished"};
    return names[row_presence(row)];
}

bool change_applies(const Row *row, const Column *column) {
    if (!row->baseline || column->format == FORMAT_TEXT || column->format == FORMAT_DATE ||
        column->format == FORMAT_DURATION)
        return false;
    return column->kind != COLUMN_FIELD || column->format != FORMAT_INTEGER || column->summed;
}

/* The value of a row at a time when it did not exist. A ratio has none. Nor has a limit, or a
 * figure of a cgroup, unless the row is that cgroup. */
static Value value_of_nothing(const Row *row, const Column *column) {
    const bool is_cgroup = row->group && row->group->column == column_find_builtin("CGROUP");
    const bool has_none = column->kind == COLUMN_RATIO || column->kind == COLUMN_FORMULA ||
                          (column->kind == COLUMN_LIMIT && !is_cgroup);
    return (Value){0, has_none ? NOTE_BLANK : 0};
}

Cell change_after(const Row *row, const Column *column, const Context *context) {
    const Cell cell = row_cell(row, column, context);
    const bool is_branch = row->task && row->members;
    if (is_branch || cell.value.notes & NOTE_BLANK || row_presence(row) != ROW_VANISHED)
        return cell;
    if (change_applies(row, column))
        return (Cell){.value = value_of_nothing(row, column)};
    return cell.value.notes & NOTE_PENDING ? (Cell){.value.notes = NOTE_NOT_RECORDED} : cell;
}

/* A branch is compared with what its present members were, whatever their parents were then. */
static Value branch_before(const Row *row, const Column *column, const Context *old) {
    TaskList members = {0};
    for (size_t i = 0; i < row->member_count; i++) {
        const Task *member = baseline_counterpart(row->baseline, row->members[i]);
        if (member)
            task_list_add(&members, member);
    }
    const Task *root = baseline_counterpart(row->baseline, row->task);
    Value value = value_of_nothing(row, column);
    if (members.count > 0 && (root || column->kind != COLUMN_FIELD || column->summed)) {
        const Row branch = {.task = root ? root : members.items[0],
                            .members = members.items,
                            .member_count = (uint32_t)members.count};
        value = row_cell(&branch, column, old).value;
    }
    task_list_free(&members);
    return value;
}

/* The baseline's groups are made of its own processes. A group whose members had all ended by then
 * is not among them, though it had a total. */
static bool lacks_old_total(const Row *row, const Column *column, const Context *old) {
    const bool is_total = old->mode == COUNTS_TOTAL &&
                          (column->kind == COLUMN_COUNT || column->format == FORMAT_CPU_TIME);
    return is_total && row->group && row->group->kind == GROUP_OF_PROCESSES && !old_group(row) &&
           old->snapshot->totals_lost;
}

static Value value_before(const Row *row, const Column *column, const Context *old) {
    if (row->task && row->members)
        return branch_before(row, column, old);
    if (lacks_old_total(row, column, old))
        return (Value){0, NOTE_PARTIAL};
    if (row_presence(row) == ROW_NEW)
        return value_of_nothing(row, column);
    if (row->group) {
        const Row sum = group_row(old_group(row));
        return row_cell(&sum, column, old).value;
    }
    const Row single = {.task = baseline_counterpart(row->baseline, row->task)};
    return single.task ? row_cell(&single, column, old).value : (Value){0, NOTE_NOT_RECORDED};
}

Value change_before(const Row *row, const Column *column, const Context *context) {
    const Context old = {.snapshot = row->baseline->snapshot,
                         .events = row->baseline->events,
                         .mode = context->mode};
    Value value = value_before(row, column, &old);
    /* The baseline is final, so a value that was pending in it will never be measured. */
    if (value.notes & NOTE_PENDING)
        return (Value){0, NOTE_NOT_RECORDED};
    const double lengths =
        old.snapshot->interval > 0 ? context->snapshot->interval / old.snapshot->interval : 1;
    if (context->mode != COUNTS_DELTA || value_missing(value) ||
        fabs(lengths - 1) < length_tolerance)
        return value;
    /* A count is scaled to the length of the shown interval. A formula may or may not grow with the
     * length, so it cannot be compared. */
    if (column->kind == COLUMN_COUNT)
        value = (Value){value.number * lengths, value.notes | NOTE_APPROXIMATE};
    return column->kind == COLUMN_FORMULA ? (Value){0, NOTE_BLANK} : value;
}

Cell change_cell(const Row *row, const Column *column, const Context *context) {
    const Cell after = change_after(row, column, context);
    if (!change_applies(row, column) || value_missing(after.value))
        return after;
    const Value before = change_before(row, column, context);
    if (value_missing(before))
        return (Cell){.value.notes = before.notes & NOTES_MISSING};
    /* If the baseline is a lower bound, the change is not one, and is only approximate. */
    Notes notes = after.value.notes | before.notes;
    if (before.notes & NOTE_PARTIAL)
        notes = (notes & ~(Notes)NOTE_PARTIAL) | NOTE_APPROXIMATE;
    return (Cell){.value = {after.value.number - before.number, notes}};
}

const char *change_format(const Row *row, const Column *column, Cell cell, FormatStyle style,
                          Formatted *room) {
    if (!change_applies(row, column) || value_missing(cell.value))
        return format_cell(cell, column->format, style, room);
    const double change = cell.value.number;
    const Formatted size = format_value((Value){fabs(change), 0}, column->format, style);
    const bool shows_nothing = strspn(size.text, "0.:") == strlen(size.text);
    const char *sign = shows_nothing ? "" : change > 0 ? "+" : "-";
    snprintf(room->text, sizeof room->text, "%s%s%.40s%s", cell.value.notes ? "~" : "", sign,
             size.text, change < 0 && strcmp(size.text, "1") == 0 ? ".0" : "");
    return room->text;
}

Formatted change_format_plain(const Row *row, const Column *column, Value value) {
    if (change_applies(row, column) && !value_missing(value) && value.number == -1)
        return (Formatted){"-1.0"};
    return format_plain(value, column->format);
}
