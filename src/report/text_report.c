#include "base/alloc.h"
#include "base/string_list.h"
#include "base/text.h"
#include "report/report.h"
#include "table/baseline/change.h"
#include "table/limits.h"

#include <stdlib.h>
#include <string.h>

/* One long value must not pad every other row to its length. */
enum { PADDED_MAX = 64 };

/* Replaces `text` with the cell, adds the cell's notes to `*notes`, and returns its width. */
static int show_cell(Buffer *text, const Report *report, const Row *row, const Column *column,
                     Notes *notes) {
    const Cell cell = change_cell(row, column, &report->context);
    buffer_truncate(text, 0);
    *notes |= cell.value.notes;
    if (column->is_command)
        format_tree_guides(text, row, report->unicode);
    buffer_add(text, format_text_mark(cell));
    const int indent = text_width(text->data, report->unicode);
    return indent + text_show(text, change_format(row, column, cell, STYLE_LONG, &(Formatted){""}),
                              report->unicode);
}

static void add_padded(Buffer *out, const Column *column, const char *text, int spare) {
    const size_t padding = spare > 0 ? (size_t)spare : 0;
    buffer_repeat(out, ' ', column->format == FORMAT_TEXT ? 0 : padding);
    buffer_add(out, text);
    buffer_repeat(out, ' ', column->format == FORMAT_TEXT ? padding + 1 : 1);
}

static void end_line(Buffer *out) {
    buffer_trim_spaces(out);
    buffer_add(out, "\n");
}

/* Explains each -1 and each ~ below the table. `notes` has those of each column. */
static void add_legend(Buffer *out, const Report *report, const ColumnList *columns,
                       const Notes *notes) {
    for (size_t bit = 0; bit < NOTE_COUNT; bit++) {
        const Notes note = 1U << bit;
        const char *lead = note & NOTES_MISSING ? "# -1 in " : "# ~ in ";
        const size_t start = out->length;
        for (size_t i = 0; i < columns->count; i++) {
            if (!(notes[i] & note))
                continue;
            buffer_add(out, out->length == start ? lead : ", ");
            text_show(out, columns->items[i]->name, report->unicode);
        }
        if (out->length > start)
            buffer_format(out, ": %s (%s)\n", note_table[bit].name, note_table[bit].meaning);
    }
    StringList causes = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const char *cause =
            limit_obstacle(columns->items[i], report->context.snapshot, report->context.events);
        if (!cause)
            cause = column_why_missing(columns->items[i], report->context.events, report->obstacle);
        if (!cause || !(notes[i] & (NOTE_UNSUPPORTED | NOTE_DENIED)) ||
            string_list_find(&causes, cause) < causes.count)
            continue;
        string_list_add(&causes, cause);
        buffer_add(out, "# ");
        text_show(out, cause, report->unicode);
        buffer_add(out, "\n");
    }
    string_list_free(&causes);
}

static bool is_blank_throughout(const Report *report, const Column *column) {
    for (size_t i = 0; i < report->row_count; i++)
        if (!(row_cell(&report->rows[i], column, &report->context).value.notes & NOTE_BLANK))
            return false;
    return report->row_count > 0;
}

/* For groups on a terminal, puts the group's name first and drops the columns that are blank. */
static ColumnList arrange_columns(const Report *report) {
    const bool tidy = report->on_terminal && report->group_by != GROUP_BY_NONE;
    const Column *name = tidy ? column_find_builtin(group_by_table[report->group_by].column) : NULL;
    ColumnList columns = {0};
    if (name)
        column_list_add(&columns, name);
    for (size_t i = 0; i < report->columns->count; i++) {
        const Column *column = report->columns->items[i];
        if (!tidy || (column != name && !is_blank_throughout(report, column)))
            column_list_add(&columns, column);
    }
    return columns;
}

static void add_table(Buffer *out, const Report *report, const ColumnList *columns) {
    int *widths = alloc_array(columns->count, sizeof *widths);
    Notes *notes = alloc_array(columns->count, sizeof *notes);
    Buffer text = {0};
    for (size_t i = 0; i < columns->count; i++) {
        for (size_t j = 0; j < report->row_count; j++) {
            const int width =
                show_cell(&text, report, &report->rows[j], columns->items[i], &notes[i]);
            if (width > widths[i] && width <= PADDED_MAX)
                widths[i] = width;
        }
        buffer_truncate(&text, 0);
        const int width = text_show(&text, columns->items[i]->name, report->unicode);
        widths[i] = width > widths[i] ? width : widths[i];
        add_padded(out, columns->items[i], text.data, widths[i] - width);
    }
    end_line(out);
    for (size_t j = 0; j < report->row_count; j++) {
        for (size_t i = 0; i < columns->count; i++) {
            const int width =
                show_cell(&text, report, &report->rows[j], columns->items[i], &notes[i]);
            add_padded(out, columns->items[i], text.data, widths[i] - width);
        }
        if (row_presence_name(&report->rows[j]))
            buffer_format(out, "(%s)", row_presence_name(&report->rows[j]));
        end_line(out);
    }
    add_legend(out, report, columns, notes);
    buffer_free(&text);
    free(widths);
    free(notes);
}

/* Adds a line for each total that is -1 if `missing` is set, and otherwise for each of the others.
 */
static void add_totals(Buffer *out, const Report *report, const ColumnList *columns, Notes *notes,
                       bool missing) {
    Buffer text = {0};
    for (size_t i = 0; i < columns->count; i++) {
        show_cell(&text, report, report->rows, columns->items[i], &notes[i]);
        if (((notes[i] & NOTES_MISSING) != 0) != missing)
            continue;
        buffer_format(out, "%18s  ", text.data);
        text_show(out, columns->items[i]->name, report->unicode);
        buffer_add(out, "\n");
    }
    buffer_free(&text);
}

static void add_summary(Buffer *out, const Report *report) {
    ColumnList columns = {0};
    for (size_t i = 0; i < report->columns->count; i++) {
        const Column *column = report->columns->items[i];
        column_add_counts(column, &columns);
        if (column->kind != COLUMN_FIELD && column->kind != COLUMN_COUNT)
            column_list_add(&columns, column);
    }
    /* These come from the kernel's resource usage and need no PMU, so they are always shown. */
    column_add_counts(column_find_builtin("PAGE_FAULTS"), &columns);
    column_add_counts(column_find_builtin("CONTEXT_SWITCHES"), &columns);
    const Task *task = report->rows->task;
    Notes *notes = alloc_array(columns.count, sizeof *notes);
    Buffer text = {0};
    buffer_add(out, "Totals of '");
    text_show(out, task_command(task), report->unicode);
    buffer_format(out, "' and its descendants (%s):\n\n", scope_name(report->scope));
    add_totals(out, report, &columns, notes, false);
    /* Memory and CPU time come from the same accounts, so both are partial or neither is. */
    const char *mark = task->usage.activities[ACTIVITY_CPU].notes ? "~" : "";
    buffer_truncate(&text, 0);
    buffer_format(
        &text, "%s%s", mark,
        format_value((Value){(double)task->resident_bytes, 0}, FORMAT_BYTES, STYLE_LONG).text);
    buffer_format(out, "%18s  resident at most, in any one process\n", text.data);
    buffer_truncate(&text, 0);
    buffer_format(&text, "%s%.3f", mark, task->cpu_seconds);
    buffer_format(out, "%18s  seconds of CPU time: %.3f user, %.3f system\n", text.data,
                  task->cpu_seconds - task_activity(task, ACTIVITY_SYSTEM)->total,
                  task_activity(task, ACTIVITY_SYSTEM)->total);
    buffer_truncate(&text, 0);
    buffer_format(&text, "%s%.3f", task->ended_unseen ? "~" : "", report->interval);
    buffer_format(out, "%18s  seconds elapsed%s\n", text.data,
                  task->ended_unseen ? ", at most: pmutop was stopped when it ended" : "");
    add_totals(out, report, &columns, notes, true);
    buffer_add(out, "\n");
    add_legend(out, report, &columns, notes);
    buffer_free(&text);
    column_list_free(&columns);
    free(notes);
}

void text_report(const Report *report, Buffer *out) {
    buffer_add(out, report->first ? "" : "\n");
    if (report->summary) {
        add_summary(out, report);
        return;
    }
    buffer_format(out, "# %s  interval %.3fs  counts %s  scope %s  coverage %.0f%%%s\n",
                  format_timestamp(report->context.snapshot->timestamp).text, report->interval,
                  count_mode_names[report->context.mode], scope_name(report->scope),
                  100 * report->coverage,
                  report->context.snapshot->system_wide ? "  system-wide" : "");
    if (report->context.snapshot->breaks) {
        buffer_add(out, "# ");
        breaks_describe(out, report->context.snapshot->breaks);
        buffer_add(out, "\n");
    }
    if (report->baseline)
        buffer_format(out, "# changes from %s  interval %.3fs\n",
                      format_timestamp(report->baseline->timestamp).text,
                      report->baseline->interval);
    ColumnList columns = arrange_columns(report);
    add_table(out, report, &columns);
    column_list_free(&columns);
}
