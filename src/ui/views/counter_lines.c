#include "ui/views/counter_lines.h"

#include "base/alloc.h"
#include "table/format.h"
#include "ui/past/detail_graphs.h"
#include "ui/table/cells.h"
#include "ui/table/column_layout.h"
#include "ui/table/status.h"
#include "ui/widgets/wording.h"

#include <stdio.h>

enum { VALUE_WIDTH = 8, COUNTED_WIDTH = 7, NOTES_WIDTH = 16, SPAN_WIDTH = 4 };

/* Totals need room for a note and a span, as in "partial, since Enter". */
static int notes_width(const Ui *ui) {
    return NOTES_WIDTH + (engine_plan(ui->engine)->mode == COUNTS_TOTAL ? SPAN_WIDTH : 0);
}

static bool is_detailed(const Ui *ui, const Column *column) {
    static const char *const limits[] = {"OPEN_FILES",       "OPEN_FILES_LIMIT",
                                         "CGROUP_MEMORY",    "CGROUP_MEMORY_LIMIT",
                                         "CGROUP_CPU_LIMIT", "PERCENT_THROTTLED"};
    /* It is measured for every process or for none, and starting it restarts all totals. */
    if (column->source & SOURCE_MEMORY_WAIT)
        return (column->source & ~engine_needs(ui->engine)->wants.sources) == 0;
    if (column->source & SOURCE_NETWORK)
        return true;
    for (size_t i = 0; i < LENGTH(limits); i++)
        if (column == column_find_builtin(limits[i]))
            return true;
    return column->detailed ||
           (section_table[column->section].detailed && column->kind != COLUMN_VERDICT);
}

void counter_lines_choose(Ui *ui, CounterLines *lines) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    ColumnList all = {0};
    catalog_list(engine_catalog(ui->engine), &all);
    ui->detailed.count = lines->folded = 0;
    for (int missing = 0; missing <= 1; missing++) {
        for (size_t i = 0; i < all.count; i++) {
            const char *why = status_why_missing(ui, all.items[i]);
            if (!is_detailed(ui, all.items[i]) || (why != NULL) != missing)
                continue;
            if (why && why == support->obstacle && !support->off)
                lines->folded++;
            else
                column_list_add(&ui->detailed, all.items[i]);
        }
    }
    column_list_free(&all);
    Wants wants = {0};
    for (size_t i = 0; i < ui->detailed.count; i++)
        column_add_wants(ui->detailed.items[i], &wants);
    engine_plan(ui->engine)->focus_events = wants.events;
    engine_plan(ui->engine)->focus_rates = wants.sources & SOURCE_NETWORK;
    lines->has_events = (wants.events & events_countable(engine_events(ui->engine))) != 0;
}

/* The least share of the time for which any of the column's events had a counter; negative if none.
 */
static double counted_share(const Task *process, const Column *column, CountMode mode) {
    Wants wants = {0};
    column_add_wants(column, &wants);
    double least = -1;
    for (EventSet rest = wants.events & process->usage.counted; rest; rest &= rest - 1) {
        const Count *count = task_count(process, events_first(rest));
        const Tally *tally = mode == COUNTS_TOTAL ? &count->total : &count->delta;
        const double share = tally->running < tally->enabled ? tally->running / tally->enabled : 1;
        least = least < 0 || share < least ? share : least;
    }
    return least;
}

/* What the table does not count has been counted only since the view opened, and its total must not
 * be set against an older one. Returns words for the span if that is not the table's. */
static const char *choose_span(const Ui *ui, const CounterLines *lines, const Column *column,
                               CountMode *mode) {
    const Wants *table = &engine_needs(ui->engine)->wants;
    Wants wants = {0};
    column_add_wants(column, &wants);
    const EventSet late = wants.events & ~events_with_groups(table->events);
    if (*mode != COUNTS_TOTAL || column->kind == COLUMN_RATE ||
        lines->opened_at < engine_snapshot(ui->engine)->totals_since ||
        !(late || wants.sources & SOURCES_SUMMED & ~table->sources))
        return NULL;
    if (!column->formula && late == wants.events)
        return "since Enter";
    *mode = COUNTS_DELTA;
    return "last delta";
}

static void draw_counter(Ui *ui, const CounterLines *lines, Pen pen, const Task *process,
                         const Column *column) {
    Context context = engine_context(ui->engine);
    const char *span = choose_span(ui, lines, column, &context.mode);
    const Row row = {.task = process};
    const Cell cell = row_cell(&row, column, &context);
    const double share =
        value_missing(cell.value) ? -1 : counted_share(process, column, context.mode);
    char counted[16] = "";
    if (share >= 0)
        snprintf(counted, sizeof counted, "%.0f%%", 100 * share);
    buffer_truncate(&ui->scratch, 0);
    format_notes(&ui->scratch, cell.value.notes, "+");
    if (span && !value_missing(cell.value))
        buffer_format(&ui->scratch, "%s%s", ui->scratch.length ? ", " : "", span);
    pen_take(&pen, 1);
    wording_write_field(&pen, COUNTER_NAME_WIDTH, value_missing(cell.value) ? LOOK_DIM : LOOK_LABEL,
                        column->name, false);
    char value[sizeof(Formatted) + sizeof "/s"];
    snprintf(value, sizeof value, "%s%s",
             format_value(cell.value, column->format, STYLE_SHORT).text,
             column_shows_rate(column, context.mode) && !value_missing(cell.value) ? "/s" : "");
    const bool is_none = column->zero_is_none && cell.value.number == 0 && !cell.value.notes;
    wording_write_field(&pen, VALUE_WIDTH, cell_look(ui, &row, column, cell),
                        is_none ? "none" : value, true);
    if (lines->has_events)
        wording_write_field(&pen, COUNTED_WIDTH, share < 1 ? LOOK_WARNING : LOOK_PLAIN, counted,
                            true);
    wording_write_field(&pen, notes_width(ui), value_missing(cell.value) ? LOOK_DIM : LOOK_WARNING,
                        ui->scratch.data, false);
    if (!is_none)
        detail_graphs_draw(ui, pen, column);
}

void counter_lines_draw_titles(const Ui *ui, const CounterLines *lines, Pen *pen, Look look) {
    pen_take(pen, 1);
    wording_write_field(pen, COUNTER_NAME_WIDTH, look, "COUNTER", false);
    wording_write_field(pen, VALUE_WIDTH, look, "VALUE", true);
    if (lines->has_events)
        wording_write_field(pen, COUNTED_WIDTH, look, "COUNTED", true);
    wording_write_field(pen, notes_width(ui), look, "NOTES", false);
    detail_graphs_draw_axis(ui, *pen, look);
}

size_t counter_lines_count(const Ui *ui, const CounterLines *lines) {
    return ui->detailed.count + (lines->folded > 0);
}

void counter_lines_draw(Ui *ui, const CounterLines *lines, Pen pen, const Task *process,
                        size_t index) {
    if (index < ui->detailed.count)
        draw_counter(ui, lines, pen, process, ui->detailed.items[index]);
    else
        pen_format(&pen, LOOK_DIM, " %zu more are -1: %s", lines->folded,
                   engine_counting_support(ui->engine)->obstacle);
}
