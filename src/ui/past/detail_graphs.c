#include "ui/past/detail_graphs.h"

#include "base/clock.h"
#include "engine/past.h"
#include "table/format.h"
#include "ui/past/bars.h"
#include "ui/table/column_layout.h"

#include <stdio.h>

enum { DETAIL_GRAPH_PEAK_WIDTH = 8, DETAIL_GRAPH_WIDTH_MIN = 4 };

void detail_graphs_fill(Ui *ui) {
    static const double slice_seconds = 0.01;
    engine_trace(ui->engine, &ui->detail_trace, &ui->detailed, engine_plan(ui->engine)->focus,
                 clock_steady() + slice_seconds);
}

/* Takes the field for the peak off the pen, and gives the graph the rest of the line. */
static Bars lay_out(const Ui *ui, Pen *pen, Pen *peak, size_t column) {
    const TimeTrace *trace = &ui->detail_trace;
    *peak = pen_take(pen, DETAIL_GRAPH_PEAK_WIDTH);
    pen_take(pen, 1);
    const int room = pen_room(pen) - 1;
    return (Bars){trace, column, trace->count > 0 && !trace->unfinished ? trace->cursor + 1 : 0,
                  room < DETAIL_GRAPH_WIDTH_MIN ? 0 : room};
}

void detail_graphs_draw_axis(const Ui *ui, Pen pen, Look look) {
    Pen peak;
    const Bars graph = lay_out(ui, &pen, &peak, 0);
    if (graph.count == 0)
        return;
    pen_write_right(&peak, look, "PEAK");
    const TracePoint *points = graph.trace->points;
    const double end = points[graph.count - 1].time;
    Pen axis = pen_take(&pen, graph.width);
    /* While there are fewer points than cells, the axis is extended at the same scale. */
    const double scale = graph.count > 1 && (int)graph.count < graph.width
                             ? (double)(graph.width - 1) / (double)(graph.count - 1)
                             : 1;
    char title[sizeof(Formatted) + sizeof "LAST "];
    snprintf(title, sizeof title, "LAST %s", format_span((end - points[0].time) * scale).text);
    pen_write_right(&axis, look, title);
}

void detail_graphs_draw(const Ui *ui, Pen pen, const Column *column) {
    const size_t place = column_list_find(&ui->detail_trace.columns, column);
    Pen field;
    const Bars graph = lay_out(ui, &pen, &field, place);
    if (graph.count == 0 || place == ui->detail_trace.columns.count ||
        column->format == FORMAT_TEXT)
        return;
    const Value peak = bars_value(&graph, bars_peak(&graph, 0, graph.count));
    if (value_missing(peak))
        return;
    char text[sizeof(Formatted) + sizeof "/s"];
    snprintf(text, sizeof text, "%s%s", format_value(peak, column->format, STYLE_SHORT).text,
             column_shows_rate(column, COUNTS_RATE) ? "/s" : "");
    pen_write_right(&field, peak.number > 0 ? LOOK_PLAIN : LOOK_DIM, text);
    pen_take(&pen, graph.width - bars_cells(&graph));
    bars_draw(&graph, pen, peak.number);
}
