#include "ui/past/timeline.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "engine/past.h"
#include "table/format.h"
#include "ui/meters/meters.h"
#include "ui/past/peaks.h"

#include <stdio.h>

/* The table needs AREA_LINES_MIN with the header, and the timeline gets what is left. */
enum { LABEL_WIDTH = 14, PEAK_WIDTH = 13, AREA_LINES_MIN = 13, LINES_MIN = 2 };

static const double slice_seconds = 0.008;
static const double day_seconds = 24 * 3600;

typedef struct {
    SummaryFigure line;
    const char *label;
    Format format;
    bool optional; /* It is left out if it was never measured. */
} Graph;

/* On a low screen the last of these give way. The column's graph is drawn below them. */
static const Graph machine_graphs[] = {
    {SUMMARY_CPU, "all CPUs %", FORMAT_PERCENT, false},
    {SUMMARY_MEMORY, "memory %", FORMAT_PERCENT, true},
    {SUMMARY_DISK, "disk B/s", FORMAT_BYTES, true},
    {SUMMARY_NETWORK, "network B/s", FORMAT_BYTES, true},
};

/* A PID or a name does not change over time, so the CPU time is drawn in its place. */
static const Column *traced_column(const Ui *ui) {
    const Column *sort = engine_plan(ui->engine)->query.sort;
    const bool varies = sort->kind != COLUMN_FIELD || sort->summed;
    return varies && sort->format != FORMAT_TEXT ? sort : column_find_builtin("PERCENT_CPU");
}

/* A zoomed window stays where it is until the cursor leaves it, and is then centred on that. */
static void place_window(TimelineState *state) {
    const size_t count = state->data.points.count;
    const size_t cursor = state->data.cursor;
    const size_t length =
        state->zoomed_points > 0 && state->zoomed_points < count ? state->zoomed_points : count;
    PointRange *window = &state->window;
    if (window->end - window->first != length || cursor < window->first || cursor >= window->end)
        window->first = cursor > length / 2 ? cursor - length / 2 : 0;
    window->first = window->first < count - length ? window->first : count - length;
    window->end = window->first + length;
}

void timeline_fill(Ui *ui) {
    TimelineState *state = &ui->timeline;
    if (engine_time_mode(ui->engine) == TIME_MODE_LIVE) {
        engine_timeline_free(&state->data);
        *state = (TimelineState){0};
        return;
    }
    state->busy = engine_timeline(ui->engine, &state->data, traced_column(ui),
                                  clock_steady() + slice_seconds);
    place_window(state);
}

/* Once there are more points than cells, each cell stands for several. */
static PointRange points_of_cell(PointRange window, int cells, int cell) {
    const size_t count = window.end - window.first;
    const size_t all = (size_t)cells;
    return (PointRange){window.first + ((size_t)cell * count + all - 1) / all,
                        window.first + ((size_t)(cell + 1) * count + all - 1) / all};
}

static bool has_cursor(const Timeline *timeline, PointRange points) {
    return timeline->cursor >= points.first && timeline->cursor < points.end;
}

static void add_click(Ui *ui, const Pen *pen, size_t point) {
    canvas_add_zone(&ui->canvas, (Rect){pen->x, pen->y, 1, 1},
                    (Input){.code = '@', .index = (uint32_t)point + 1});
}

/* Each cell shows the highest of its points. Percentages are drawn against 100, so that a steady
 * 70% does not look full, and other figures against their peak. */
static void draw_graph(Ui *ui, Pen pen, const Graph *graph, int cells) {
    static const double least_share = 0.04; /* Less must not look like a quarter of the peak. */
    const Timeline *timeline = &ui->timeline.data;
    const PointRange window = ui->timeline.window;
    Pen name = pen_take(&pen, LABEL_WIDTH - 1);
    pen_take(&name, 1);
    pen_write_marked(&name, LOOK_LABEL, graph->label);
    pen_take(&pen, 1);
    const Value peak =
        line_value(timeline, graph->line, line_highest(timeline, graph->line, window));
    const double top = graph->format == FORMAT_PERCENT ? fmax(peak.number, 100) : peak.number;
    for (int cell = 0; cell < cells; cell++) {
        const PointRange points = points_of_cell(window, cells, cell);
        const size_t point = line_highest(timeline, graph->line, points);
        const Value value = line_value(timeline, graph->line, point);
        const double share = top > 0 ? value.number / top : 0;
        const Look look = has_cursor(timeline, points) ? LOOK_SELECTED
                          : share >= least_share       ? LOOK_METER_MAIN
                                                       : LOOK_DIM;
        add_click(ui, &pen, point);
        pen_repeat(&pen, look,
                   value_missing(value)
                       ? ' '
                       : meter_level(share < least_share ? 0 : share, ui->canvas.unicode),
                   1);
    }
    /* The peak of what has been read so far may not be the true one. */
    if (ui->timeline.busy && (graph->line == LINE_OF_COLUMN || !timeline->is_whole)) {
        pen_format(&pen, LOOK_DIM, " reading %.0f%%", floor(99 * timeline_progress(timeline)));
        return;
    }
    pen_write(&pen, LOOK_DIM, " peak ");
    pen_write(&pen, LOOK_VALUE, format_value(peak, graph->format, STYLE_SHORT).text);
}

static void draw_mark(Ui *ui, Pen *pen, PointRange points) {
    const Timeline *timeline = &ui->timeline.data;
    const bool unicode = ui->canvas.unicode;
    const size_t kill = line_highest(timeline, SUMMARY_OOM_KILLS, points);
    const bool killed = line_value(timeline, SUMMARY_OOM_KILLS, kill).number > 0;
    size_t gap = points.first;
    while (gap < points.end && !timeline->points.items[gap].breaks)
        gap++;
    add_click(ui, pen, killed ? kill : gap < points.end ? gap : points.first);
    if (has_cursor(timeline, points))
        pen_write(pen, killed ? LOOK_BAD : LOOK_STRONG, unicode ? "▲" : "^");
    else if (killed)
        pen_write(pen, LOOK_BAD, "K");
    else if (gap < points.end)
        pen_write(pen, LOOK_WARNING, "!");
    else
        pen_write(pen, LOOK_DIM, unicode ? "─" : "-");
}

/* A window of about a day or more needs the date, and no seconds. */
static Formatted axis_time(double time, double span) {
    if (fabs(span) < day_seconds * 0.9)
        return format_time_of_day(time);
    Formatted text;
    snprintf(text.text, sizeof text.text, "%.11s", format_date_and_time(time).text + sizeof "2026");
    return text;
}

/* The first time stands before the marks and the last after them. Arrows say that there is more. */
static void draw_axis(Ui *ui, Pen pen, int cells) {
    const SummaryList *points = &ui->timeline.data.points;
    const PointRange window = ui->timeline.window;
    const double from = points->items[window.first].time;
    const double to = points->items[window.end - 1].time;
    Pen first = pen_take(&pen, LABEL_WIDTH - 1);
    pen_write_right(&first, LOOK_DIM, axis_time(from, to - from).text);
    pen_write(&pen, LOOK_STRONG, window.first > 0 ? "<" : " ");
    for (int cell = 0; cell < cells; cell++)
        draw_mark(ui, &pen, points_of_cell(window, cells, cell));
    pen_write(&pen, LOOK_STRONG, window.end < points->count ? ">" : " ");
    pen_write(&pen, LOOK_DIM, axis_time(to, to - from).text);
}

static bool was_measured(const Timeline *timeline, SummaryFigure line) {
    for (size_t point = 0; point < timeline->points.count; point++)
        if (!value_missing(line_value(timeline, line, point)))
            return true;
    return false;
}

int timeline_width(const Ui *ui) {
    return ui->canvas.width - LABEL_WIDTH - PEAK_WIDTH;
}

void timeline_draw(Ui *ui, Rect *area) {
    TimelineState *state = &ui->timeline;
    const int room = area->height - AREA_LINES_MIN - 1; /* For graphs, above the axis. */
    const size_t points = state->window.end - state->window.first;
    const int width = timeline_width(ui);
    state->drawn_at = clock_steady();
    if (ui->view || points == 0 || room < LINES_MIN || width < 1)
        return;
    Graph graphs[LENGTH(machine_graphs) + 1];
    int count = 0;
    for (size_t i = 0; i < LENGTH(machine_graphs) && count < room - 1; i++)
        if (!machine_graphs[i].optional || was_measured(&state->data, machine_graphs[i].line))
            graphs[count++] = machine_graphs[i];
    const Column *column = state->data.column;
    char label[64];
    snprintf(label, sizeof label, "%s %.40s%s", column->kind == COLUMN_RATIO ? "all" : "top",
             column->title, column->kind == COLUMN_COUNT ? "/s" : "");
    graphs[count++] = (Graph){LINE_OF_COLUMN, label, column->format, false};

    const Rect lines = rect_take_bottom(area, count + 1);
    const int cells = points < (size_t)width ? (int)points : width;
    for (int i = 0; i < count; i++)
        draw_graph(ui, canvas_pen(&ui->canvas, lines, i), &graphs[i], cells);
    draw_axis(ui, canvas_pen(&ui->canvas, lines, count), cells);
}
