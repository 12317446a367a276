#include "report/json.h"
#include "report/report.h"
#include "table/baseline/change.h"

#include <inttypes.h>
#include <math.h>

static void add_cell(Buffer *out, Cell cell, Format format) {
    if (cell.text)
        json_string(out, cell.text);
    else if (cell.value.notes & NOTE_BLANK)
        buffer_add(out, "null");
    else if (format == FORMAT_DATE && !value_missing(cell.value))
        json_string(out, format_plain(cell.value, format).text);
    else
        buffer_add(out, format_plain(cell.value, format).text);
}

static void add_notes(Buffer *notes, const Column *column, Notes set) {
    if (!(set & ~(Notes)NOTE_BLANK))
        return;
    buffer_add(notes, notes->length ? "," : "");
    json_string(notes, column->name);
    buffer_add(notes, ":[\"");
    format_notes(notes, set, "\",\"");
    buffer_add(notes, "\"]");
}

static void add_member(Buffer *out, Buffer *notes, const Column *column, Cell cell) {
    json_string(out, column->name);
    buffer_add(out, ":");
    add_cell(out, cell, column->format);
    add_notes(notes, column, cell.value.notes);
}

/* The row's values in the baseline, with notes of their own. */
static void add_baseline(Buffer *out, const Report *report, const Row *row, Buffer *notes) {
    buffer_truncate(notes, 0);
    if (row_presence_name(row))
        buffer_format(out, ",\"presence\":\"%s\"", row_presence_name(row));
    buffer_add(out, ",\"baseline\":{");
    const size_t start = out->length;
    for (size_t i = 0; i < report->columns->count; i++) {
        const Column *column = report->columns->items[i];
        if (!change_applies(row, column))
            continue;
        const Cell cell = {.value = change_before(row, column, &report->context)};
        buffer_add(out, out->length > start ? "," : "");
        add_member(out, notes, column, cell);
    }
    if (notes->length)
        buffer_format(out, ",\"notes\":{%s}", notes->data);
    buffer_add(out, "}");
}

static void add_row(Buffer *out, const Report *report, const Row *row, Buffer *notes) {
    buffer_truncate(notes, 0);
    buffer_add(out, "{");
    for (size_t i = 0; i < report->columns->count; i++) {
        const Column *column = report->columns->items[i];
        const Cell cell = change_after(row, column, &report->context);
        buffer_add(out, i ? "," : "");
        add_member(out, notes, column, cell);
    }
    if (notes->length)
        buffer_format(out, ",\"notes\":{%s}", notes->data);
    if (row->baseline)
        add_baseline(out, report, row, notes);
    buffer_add(out, "}");
}

static void add_shares(Buffer *out, const char *const *names, const double *shares, size_t count,
                       Notes notes) {
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s\"%s\":%.4g", i ? "," : "{", names[i], notes ? -1 : 100 * shares[i]);
    buffer_add(out, "}");
}

typedef struct {
    const char *key;
    FigureId figure;
    double scale;
} FigureKey;

static void add_figures(Buffer *out, const char *name, const FigureKey *keys, size_t count,
                        const MachineFigures *machine) {
    buffer_format(out, ",\"%s\":", name);
    Notes estimates = 0;
    for (size_t i = 0; i < count; i++) {
        const Value value = machine_figure(machine, keys[i].figure);
        buffer_format(out, "%s\"%s\":%.10g", i ? "," : "{", keys[i].key,
                      value_missing(value) ? -1 : rint(100 * keys[i].scale * value.number) / 100);
        estimates |= value.notes & NOTES_ESTIMATE;
    }
    json_notes_member(out, estimates);
    buffer_add(out, "}");
}

static void add_traffic(Buffer *out, const MachineFigures *machine) {
    static const FigureKey disk[] = {{"read", FIGURE_DISK_READ, 1},
                                     {"write", FIGURE_DISK_WRITTEN, 1},
                                     {"busy", FIGURE_DISK_BUSY, 100}};
    static const FigureKey network[] = {{"in", FIGURE_NETWORK_IN, 1},
                                        {"out", FIGURE_NETWORK_OUT, 1},
                                        {"packets_in", FIGURE_PACKETS_IN, 1},
                                        {"packets_out", FIGURE_PACKETS_OUT, 1},
                                        {"loopback", FIGURE_LOOPBACK, 1}};
    add_figures(out, "disk", disk, LENGTH(disk), machine);
    add_figures(out, "network", network, LENGTH(network), machine);
}

static void add_system(Buffer *out, const System *system) {
    static const char *const times[TIME_KIND_COUNT] = {
        [TIME_NICE] = "nice",           [TIME_USER] = "user",   [TIME_SYSTEM] = "system",
        [TIME_INTERRUPT] = "interrupt", [TIME_STEAL] = "steal", [TIME_IDLE] = "idle"};
    static const char *const pressures[PRESSURE_COUNT] = {
        [PRESSURE_CPU] = "cpu", [PRESSURE_MEMORY] = "memory", [PRESSURE_IO] = "io"};
    const Memory counted = system_memory(system);
    const Memory *memory = &counted;
    double all = 0;
    for (size_t kind = 0; kind < TIME_KIND_COUNT; kind++)
        all += system->all_cpus.shares[kind];
    buffer_format(out, "\"system\":{\"cpus\":%zu,\"cpu\":", system->cpus.count);
    add_shares(out, times, system->all_cpus.shares, TIME_KIND_COUNT, all > 0 ? 0 : NOTE_PENDING);
    if (memory->total > 0)
        buffer_format(out,
                      ",\"memory\":{\"total\":%" PRIu64 ",\"used\":%" PRIu64 ",\"buffers\":%" PRIu64
                      ",\"cache\":%" PRIu64 "},\"swap\":{\"total\":%" PRIu64 ",\"used\":%" PRIu64
                      "}",
                      memory->total, memory->used, memory->buffers, memory->cache,
                      memory->swap_total, memory->swap_used);
    else
        buffer_add(out, ",\"memory\":{\"total\":-1,\"used\":-1,\"buffers\":-1,\"cache\":-1},"
                        "\"swap\":{\"total\":-1,\"used\":-1}");
    buffer_format(out, ",\"load\":[%.2f,%.2f,%.2f],\"pressure\":", system->load[0], system->load[1],
                  system->load[2]);
    add_shares(out, pressures, system->pressure, PRESSURE_COUNT, system->pressure_notes);
    add_traffic(out, &system->machine);
    buffer_add(out, "},");
}

void json_report(const Report *report, Buffer *out) {
    buffer_format(out,
                  "{\"version\":%d,\"timestamp\":\"%s\",\"interval\":%.6f,\"counts\":\"%s\","
                  "\"scope\":\"%s\",",
                  REPORT_VERSION, format_timestamp(report->context.snapshot->timestamp).text,
                  report->interval, count_mode_names[report->context.mode],
                  scope_name(report->scope));
    buffer_format(out, "\"counting\":\"%s\",",
                  report->context.snapshot->system_wide ? "system-wide" : "per-process");
    if (report->summary)
        buffer_add(out, "\"summary\":true,");
    else
        buffer_format(out, "\"coverage\":%.4g,", report->coverage);
    const Snapshot *snapshot = report->context.snapshot;
    if (snapshot->breaks && !report->summary) {
        buffer_add(out, "\"breaks\":[\"");
        breaks_name(out, snapshot->breaks, "\",\"");
        buffer_add(out, "\"],");
    }
    if (!report->summary && snapshot->oom_kills > 0)
        buffer_format(out, "\"oom_kills\":%.0f,", snapshot->oom_kills);
    if (report->baseline && !report->summary)
        buffer_format(out, "\"baseline\":{\"timestamp\":\"%s\",\"interval\":%.6f},",
                      format_timestamp(report->baseline->timestamp).text,
                      report->baseline->interval);
    if (!report->summary)
        add_system(out, &snapshot->system);
    buffer_add(out, "\"rows\":[");
    Buffer notes = {0};
    for (size_t i = 0; i < report->row_count; i++) {
        buffer_add(out, i ? "," : "");
        add_row(out, report, &report->rows[i], &notes);
    }
    buffer_free(&notes);
    buffer_add(out, "]}\n");
}
