#include "report/report.h"

#include "base/alloc.h"

#include <ctype.h>
#include <strings.h>

/* `value` is valid UTF-8 with no control characters. */
static void add_label(Buffer *out, const char *name, const char *value, bool lower_case) {
    buffer_format(out, "%s=\"", name);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            buffer_add(out, "\\");
        buffer_repeat(out, lower_case ? (char)tolower((unsigned char)*value) : *value, 1);
    }
    buffer_add(out, "\"");
}

static void add_heading(Buffer *out, const char *metric, const char *type, const char *help) {
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", metric, help, metric, type);
}

static const char *scope_of(const Column *column, const Events *events) {
    if (column->metric >= EVENT_MAX)
        return "";
    const Event *event = &events->items[column->metric];
    return event->exclude_user ? "kernel"
                               : scope_name(event->exclude_kernel ? SCOPE_USER : SCOPE_USER_KERNEL);
}

/* Adds one event's series for each group. Returns the notes that apply to it in any of them. */
static Notes add_event(Buffer *out, const Report *report, const Column *column) {
    const Event *cause;
    Notes notes = column_notes(column, report->context.events, &cause);
    for (size_t i = 0; i < report->row_count; i++) {
        const Row *row = &report->rows[i];
        const Value value = row_cell(row, column, &report->context).value;
        notes |= value.notes;
        if (value_missing(value))
            continue;
        buffer_add(out, "pmutop_events_total{");
        add_label(out, group_by_table[report->group_by].name, row->group->name, false);
        add_label(out, ",event", column->name, true);
        add_label(out, ",scope", scope_of(column, report->context.events), false);
        buffer_format(out, "} %.0f\n", value.number);
    }
    return notes;
}

static void add_status(Buffer *out, const Column *column, Notes notes) {
    /* Each round clears the lowest bit. */
    for (notes &= ~(Notes)NOTE_BLANK; notes; notes &= notes - 1) {
        buffer_add(out, "pmutop_event_status{");
        add_label(out, "event", column->name, true);
        add_label(out, ",note", notes_first(notes)->name, false);
        buffer_add(out, "} 1\n");
    }
}

static void add_cpu_seconds(Buffer *out, const Report *report) {
    add_heading(out, "pmutop_cpu_seconds_total", "counter", "CPU time of the group's processes.");
    for (size_t i = 0; i < report->row_count; i++) {
        const Group *group = report->rows[i].group;
        buffer_add(out, "pmutop_cpu_seconds_total{");
        add_label(out, group_by_table[report->group_by].name, group->name, false);
        buffer_format(out, "} %.6f\n", group->sum.activities[ACTIVITY_CPU].total);
    }
}

/* Labels are in lower case, so two events that differ only in case would repeat a series. */
static bool repeats_label(const ColumnList *counts, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (strcasecmp(counts->items[i]->name, counts->items[index]->name) == 0)
            return true;
    return false;
}

bool prometheus_exports(const Column *column, GroupBy group_by) {
    /* The group's name is a label, and the other two are pmutop_cpu_seconds_total. */
    const char *const always[] = {group_by_table[group_by].column, "PERCENT_CPU", "TIME"};
    for (size_t i = 0; i < LENGTH(always); i++)
        if (column == column_find_builtin(always[i]))
            return true;
    ColumnList counts = {0};
    column_add_counts(column, &counts);
    const bool has_counts = counts.count > 0;
    column_list_free(&counts);
    return has_counts;
}

void prometheus_report(const Report *report, Buffer *out) {
    ColumnList counts = {0};
    Buffer status = {0};
    for (size_t i = 0; i < report->columns->count; i++)
        column_add_counts(report->columns->items[i], &counts);
    add_heading(out, "pmutop_events_total", "counter", "Events counted on the group's processes.");
    for (size_t i = 0; i < counts.count; i++)
        if (!repeats_label(&counts, i))
            add_status(&status, counts.items[i], add_event(out, report, counts.items[i]));
    add_cpu_seconds(out, report);
    add_heading(out, "pmutop_event_status", "gauge", "1 for each note that applies to an event.");
    buffer_add(out, buffer_text(&status));
    add_heading(out, "pmutop_coverage_ratio", "gauge",
                "Share of the machine's busy time that was counted.");
    buffer_format(out, "pmutop_coverage_ratio %.4g\n", report->coverage);
    buffer_free(&status);
    column_list_free(&counts);
}
