#include "ui/past/timeline.h"

#include "engine/past.h"
#include "table/format.h"

#include <stdio.h>

enum { LABEL_WIDTH = 14, PEAK_WIDTH = 12, TIMELINE_LINES = 3, TABLE_LINES_MIN = 13 };

/* A PID or a name has no course over time. */
static const Column *traced_column(const Ui *ui) {
    const Column *sort = engine_plan(ui->engine)->query.sort;
    const bool varies = sort->kind != COLUMN_FIELD || sort->summed;
    return varies && sort->format != FORMAT_TEXT ? sort : column_find_builtin("PERCENT_CPU");
}

void timeline_fill(Ui *ui) {
    const Column *column = traced_column(ui);
    if (engine_time_mode(ui->engine) != TIME_MODE_LIVE)
        engine_trace(ui->engine, &ui->timeline, &(ColumnList){&column, 1, 1}, (TaskKey){0});
    else if (ui->timeline.values)
        trace_free(&ui->timeline);
}

Bars timeline_graph(const Ui *ui) {
    Bars graph = {&ui->timeline, 0, ui->timeline.count, 0};
    if (graph.count > 0 && value_missing(bars_value(&graph, bars_peak(&graph, 0, graph.count))))
        graph.column = BARS_LOAD;
    return graph;
}

static void draw_banner(Ui *ui, Pen pen) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const bool replay = engine_time_mode(ui->engine) == TIME_MODE_REPLAY;
    Buffer *text = &ui->scratch;
    buffer_truncate(text, 0);
    if (replay)
        buffer_format(text, " REPLAY %s", format_date_and_time(snapshot->timestamp).text);
    else
        buffer_format(text, " PAST %s, %s ago", format_time_of_day(snapshot->timestamp).text,
                      format_span(engine_present(ui->engine)->now - snapshot->now).text);
    buffer_add(text, snapshot->breaks ? ", " : "");
    breaks_describe(text, snapshot->breaks);
    pen_write_marked(&pen, LOOK_ALARM, text->data);
    pen_tint(&pen, LOOK_ALARM);
    pen_take(&pen, 2);
    const char *keys = "( ) step  { } peak  @ time  Esc now ";
    if (ui->view)
        keys = "";
    else if (replay)
        keys = engine_plan(ui->engine)->paused ? "( ) step  { } peak  @ time  Z play  Esc end "
                                               : "( ) step  { } peak  @ time  Z stop  Esc end ";
    pen_write_right(&pen, LOOK_ALARM, keys);
}

static void draw_line(Ui *ui, Pen pen, const Bars *graph, const char *label, Format format) {
    Pen name = pen_take(&pen, LABEL_WIDTH - 1);
    pen_take(&name, 1);
    pen_write_marked(&name, LOOK_LABEL, label);
    pen_take(&pen, 1);
    const Value peak = bars_value(graph, bars_peak(graph, 0, graph->count));
    const Pen bars = pen_take(&pen, bars_cells(graph));
    bars_draw(graph, bars, graph->column == BARS_LOAD ? 100 : peak.number,
              bars_cell_of(graph, graph->trace->cursor));
    pen_write(&pen, LOOK_DIM, " peak ");
    pen_write(&pen, LOOK_VALUE, format_value(peak, format, STYLE_SHORT).text);
    for (int cell = 0; cell < bars_cells(graph); cell++) {
        const size_t point =
            bars_peak(graph, bars_first_point(graph, cell), bars_first_point(graph, cell + 1));
        canvas_add_zone(&ui->canvas, (Rect){bars.x + cell, bars.y, 1, 1},
                        (Input){.code = '@', .index = (uint32_t)point + 1});
    }
}

/* The first time stands before the graphs and the last after them, with the marks in between. */
static void draw_axis(Pen pen, const Bars *graph) {
    const TimeTrace *trace = graph->trace;
    Pen first = pen_take(&pen, LABEL_WIDTH - 1);
    pen_write_right(&first, LOOK_DIM, format_time_of_day(trace->points[0].time).text);
    pen_take(&pen, 1);
    const bool unicode = pen.canvas->unicode;
    for (int cell = 0; cell < bars_cells(graph); cell++) {
        Breaks breaks = 0;
        for (size_t i = bars_first_point(graph, cell); i < bars_first_point(graph, cell + 1); i++)
            breaks |= trace->points[i].breaks;
        if (cell == bars_cell_of(graph, trace->cursor))
            pen_write(&pen, LOOK_STRONG, unicode ? "▲" : "^");
        else
            pen_write(&pen, breaks ? LOOK_WARNING : LOOK_DIM, breaks ? "!" : unicode ? "─" : "-");
    }
    pen_format(&pen, LOOK_DIM, " %s",
               format_time_of_day(trace->points[trace->count - 1].time).text);
}

void timeline_draw(Ui *ui, Rect *area) {
    if (engine_time_mode(ui->engine) == TIME_MODE_LIVE)
        return;
    draw_banner(ui, canvas_pen(&ui->canvas, rect_take_top(area, 1), 0));
    const TimeTrace *trace = &ui->timeline;
    if (ui->view || trace->count == 0 || area->height < TABLE_LINES_MIN + TIMELINE_LINES)
        return;
    const Rect lines = rect_take_bottom(area, TIMELINE_LINES);
    const Column *column = trace->columns.items[0];
    Bars graph = {trace, BARS_LOAD, trace->count, lines.width - LABEL_WIDTH - PEAK_WIDTH};
    draw_line(ui, canvas_pen(&ui->canvas, lines, 0), &graph, "all CPUs %", FORMAT_PERCENT);
    char label[64];
    snprintf(label, sizeof label, "%s %.40s%s", column->kind == COLUMN_RATIO ? "all" : "top",
             column->title, column->kind == COLUMN_COUNT ? "/s" : "");
    graph.column = 0;
    draw_line(ui, canvas_pen(&ui->canvas, lines, 1), &graph, label, column->format);
    draw_axis(canvas_pen(&ui->canvas, lines, 2), &graph);
}
