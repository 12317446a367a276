#include "report/report.h"

#include "base/alloc.h"
#include "base/text.h"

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
    return column->metric < EVENT_MAX ? event_scope_name(&events->items[column->metric]) : "";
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

typedef enum {
    FROM_CELL,     /* The column's own value, times `scale`. */
    FROM_TOTAL,    /* The total of the activity that the column is a rate of. */
    FROM_OOM_KILLS /* The members that the OOM killer has killed. */
} SeriesOrigin;

/* A metric other than those of events. It is exported if one of its `columns` is among the
 * report's, and has the value of the first. */
typedef struct {
    const char *columns[2];
    const char *metric, *help;
    SeriesOrigin origin;
    double scale;
} MetricInfo;

/* clang-format off */
static const MetricInfo metric_table[] = {
    {{"M_RESIDENT"}, "pmutop_resident_memory_bytes", "Resident memory of the group's processes.", FROM_CELL, 1},
    {{"M_VIRT"}, "pmutop_virtual_memory_bytes", "Size of their address spaces.", FROM_CELL, 1},
    {{"M_PSS"}, "pmutop_proportional_memory_bytes", "Resident memory, with each page divided among its users.", FROM_CELL, 1},
    {{"M_SWAP"}, "pmutop_swap_memory_bytes", "Their private memory that is swapped out.", FROM_CELL, 1},
    {{"OPEN_FILES"}, "pmutop_open_fds", "Their open file descriptors.", FROM_CELL, 1},
    {{"OPEN_FILES_LIMIT"}, "pmutop_max_fds", "The lowest of their soft limits on descriptors.", FROM_CELL, 1},
    {{"OPEN_FILES_PERCENT", "OPEN_FILES"}, "pmutop_worst_fd_ratio", "Descriptors over their limit, of the process that is nearest to it.", FROM_CELL, 0.01},
    {{"IO_READ_RATE", "IO_RATE"}, "pmutop_disk_read_bytes_total", "Bytes read from storage.", FROM_TOTAL, 1},
    {{"IO_WRITE_RATE", "IO_RATE"}, "pmutop_disk_written_bytes_total", "Bytes sent to storage.", FROM_TOTAL, 1},
    {{"NET_IN_RATE"}, "pmutop_network_receive_bytes_total", "Payload received on IP sockets.", FROM_TOTAL, 1},
    {{"NET_OUT_RATE"}, "pmutop_network_transmit_bytes_total", "Payload sent on IP sockets.", FROM_TOTAL, 1},
    {{"PERCENT_WAIT"}, "pmutop_cpu_waiting_seconds_total", "Time runnable but not running.", FROM_TOTAL, 1},
    {{"PERCENT_THROTTLED"}, "pmutop_cpu_throttled_seconds_total", "Estimated part of that time that a CPU quota caused.", FROM_TOTAL, 1},
    {{"PERCENT_MEMORY_WAIT"}, "pmutop_memory_wait_seconds_total", "Estimated CPU time spent waiting for data from beyond the L2 cache.", FROM_TOTAL, 1},
    {{"EXIT"}, "pmutop_oom_kills_total", "Processes of the group that the OOM killer was seen to kill.", FROM_OOM_KILLS, 1},
    {{"CGROUP_OOM_KILLS"}, "pmutop_cgroup_oom_kills_total", "OOM kills in the group's cgroup since that was made.", FROM_CELL, 1},
    {{"CGROUP_MEMORY"}, "pmutop_cgroup_memory_usage_bytes", "Memory charged to the group's cgroup, with the page cache.", FROM_CELL, 1},
    {{"CGROUP_MEMORY_LIMIT"}, "pmutop_cgroup_memory_limit_bytes", "The tightest memory limit on the cgroup or above; 0 for none.", FROM_CELL, 1},
    {{"CGROUP_MEMORY_PERCENT"}, "pmutop_cgroup_memory_full_ratio", "Memory that cannot be reclaimed, over the nearest limit.", FROM_CELL, 0.01},
    {{"CGROUP_CPU_LIMIT"}, "pmutop_cgroup_cpu_limit_cores", "The tightest CPU quota on the cgroup or above; 0 for none.", FROM_CELL, 0.01},
};
/* clang-format on */

static bool comes_with(const MetricInfo *info, const Column *column) {
    for (size_t i = 0; i < LENGTH(info->columns) && info->columns[i]; i++)
        if (column == column_find_builtin(info->columns[i]))
            return true;
    return false;
}

static Value metric_value(const MetricInfo *info, const Column *column, const Row *row,
                          const Context *context) {
    if (info->origin == FROM_OOM_KILLS)
        return (Value){(double)row->group->oom_kills, 0};
    if (info->origin == FROM_CELL)
        return row_cell(row, column, context).value;
    const Activity *activity =
        usage_activity(&row->group->sum, column->metric - (size_t)METRIC_ACTIVITY);
    return (Value){activity->total, activity->total_notes};
}

static void add_metric(Buffer *out, Buffer *status, const Report *report, const MetricInfo *info) {
    const Column *column = column_find_builtin(info->columns[0]);
    add_heading(out, info->metric, text_ends_with(info->metric, "_total") ? "counter" : "gauge",
                info->help);
    Notes notes = 0;
    for (const Row *row = report->rows; row < report->rows + report->row_count; row++) {
        const Value value = metric_value(info, column, row, &report->context);
        notes |= value.notes;
        if (value_missing(value))
            continue;
        buffer_format(out, "%s{", info->metric);
        add_label(out, group_by_table[report->group_by].name, row->group->name, false);
        buffer_format(out, "} %.15g\n", value.number * info->scale);
    }
    add_status(status, column, notes);
}

static void add_metrics(Buffer *out, Buffer *status, const Report *report) {
    for (const MetricInfo *info = metric_table; info < metric_table + LENGTH(metric_table);
         info++) {
        bool asked = false;
        for (size_t i = 0; i < report->columns->count; i++)
            asked |= comes_with(info, report->columns->items[i]);
        if (asked)
            add_metric(out, status, report, info);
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
    for (size_t i = 0; i < LENGTH(metric_table); i++)
        if (comes_with(&metric_table[i], column))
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
    add_metrics(out, &status, report);
    add_heading(out, "pmutop_event_status", "gauge", "1 for each note that applies to an event.");
    buffer_add(out, buffer_text(&status));
    add_heading(out, "pmutop_coverage_ratio", "gauge",
                "Share of the machine's busy time that was counted.");
    buffer_format(out, "pmutop_coverage_ratio %.4g\n", report->coverage);
    buffer_free(&status);
    column_list_free(&counts);
}
