#include "ui/meters/graph.h"

#include "base/text.h"
#include "table/format.h"

#include <math.h>
#include <stdio.h>

enum { BRAILLE = 0x2800, BRAILLE_DOTS = 4, ASCII_DOTS = 2, ALL_CURVES = CURVES_MAX };
_Static_assert((int)CURVES_MAX == (int)SERIES_VALUES, "a point has a value for each curve");

SeriesPoint graph_point(const Gauge *gauge) {
    SeriesPoint point = {{gauge->curve_count ? 0 : NAN, 0}};
    for (size_t i = 0; i < gauge->curve_count; i++)
        point.values[i] =
            value_missing(gauge->curves[i].value) ? NAN : (float)gauge->curves[i].value.number;
    return point;
}

static double value_of(SeriesPoint point, size_t curve) {
    return curve == ALL_CURVES ? point.values[0] + point.values[1] : point.values[curve];
}

double graph_peak(Series series) {
    double peak = 0;
    for (size_t age = 0; age < series.count && age < SERIES_DRAWN_MAX; age++)
        peak = fmax(peak, value_of(series_point(series, age), ALL_CURVES));
    return peak;
}

/* One curve in one rectangle. */
typedef struct {
    Canvas *canvas;
    Rect area;
    Series series;
    size_t curve;
    bool downwards; /* It grows down from the top. */
    GaugeScale scale;
    double top; /* The value that fills it. */
} Plot;

static double value_back(const Plot *plot, size_t age) {
    return age < plot->series.count ? value_of(series_point(plot->series, age), plot->curve) : NAN;
}

/* The dots that a value has in a row of cells, counted from the base. Any known value has one. */
static int dots_in_row(const Plot *plot, double value, int row, int dots_per_row) {
    if (isnan(value))
        return 0;
    const int all = plot->area.height * dots_per_row;
    const int dots = clamp((int)(fmin(value / plot->top, 1) * all + 0.5), 1, all);
    return clamp(dots - row * dots_per_row, 0, dots_per_row);
}

static uint32_t braille_cell(int left, int right, bool downwards) {
    static const uint32_t bits[2][BRAILLE_DOTS] = {{0x01, 0x02, 0x04, 0x40},
                                                   {0x08, 0x10, 0x20, 0x80}};
    uint32_t cell = 0;
    for (int i = 0; i < BRAILLE_DOTS; i++) {
        const int from_top = downwards ? i : BRAILLE_DOTS - 1 - i;
        cell |= (i < left ? bits[0][from_top] : 0) | (i < right ? bits[1][from_top] : 0);
    }
    return cell ? BRAILLE + cell : ' ';
}

static uint32_t cell_of(const Plot *plot, double older, double newer, int row) {
    if (plot->canvas->unicode)
        return braille_cell(dots_in_row(plot, older, row, BRAILLE_DOTS),
                            dots_in_row(plot, newer, row, BRAILLE_DOTS), plot->downwards);
    if (newer == 0 && row == 0)
        return plot->downwards ? ' ' : '_';
    return (uint32_t)(plot->downwards ? " ':" : " .:")[dots_in_row(plot, newer, row, ASCII_DOTS)];
}

/* A share goes from green to red with the height that the cell reaches. */
static Look look_of(const Plot *plot, double value, int row) {
    static const double warm = 0.5, hot = 0.8;
    if (!(value > 0))
        return LOOK_DIM;
    if (plot->scale != SCALE_SHARE)
        return plot->downwards ? LOOK_METER_INTERRUPT : LOOK_METER_STEAL;
    const double reach = fmin(value, (row + 1.0) / plot->area.height);
    return reach > hot ? LOOK_METER_SYSTEM : reach > warm ? LOOK_METER_CACHE : LOOK_METER_MAIN;
}

static size_t points_per_cell(const Plot *plot) {
    return plot->canvas->unicode ? 2 : 1;
}

/* Sets the top, and returns the highest value in sight. */
static double fit_scale(Plot *plot) {
    const double least_top = plot->scale == SCALE_BYTE_RATE ? GRAPH_RATE_TOP_MIN : 1;
    double peak = 0;
    for (size_t age = 0; age < (size_t)plot->area.width * points_per_cell(plot); age++)
        peak = fmax(peak, value_back(plot, age));
    plot->top = plot->scale == SCALE_SHARE ? 1 : fmax(peak, least_top);
    return peak;
}

static void draw_dots(const Plot *plot) {
    const size_t step = points_per_cell(plot);
    for (int row = 0; row < plot->area.height; row++) {
        Pen pen = canvas_pen(plot->canvas, plot->area,
                             plot->downwards ? row : plot->area.height - 1 - row);
        for (size_t cell = (size_t)plot->area.width; cell-- > 0;) {
            const double newer = value_back(plot, cell * step);
            const double older = value_back(plot, cell * step + step - 1);
            const uint32_t character = cell_of(plot, older, newer, row);
            pen_repeat(&pen, character == ' ' ? LOOK_PLAIN : look_of(plot, fmax(older, newer), row),
                       character, 1);
        }
    }
}

/* The caption lies over the oldest part, on the line that is farthest from the base. */
static void draw_captioned(Plot *plot, const char *caption) {
    const double peak = fit_scale(plot);
    draw_dots(plot);
    Pen pen = canvas_pen(plot->canvas, plot->area, plot->downwards ? plot->area.height - 1 : 0);
    gauge_write_words(&pen, caption);
    char scale[sizeof(Formatted) + 16];
    snprintf(scale, sizeof scale, "  peak %s%s",
             format_value((Value){peak, 0},
                          plot->scale == SCALE_NUMBER ? FORMAT_COUNT : FORMAT_BYTES, STYLE_SHORT)
                 .text,
             plot->scale == SCALE_BYTE_RATE ? "/s" : "");
    if (plot->scale != SCALE_SHARE && peak > 0 && 3 * text_width(scale, false) < 2 * pen_room(&pen))
        pen_write(&pen, LOOK_DIM, scale);
    pen_write(&pen, LOOK_PLAIN, " ");
}

/* On one line the figure stands at the right, as in a bar, in room that seldom changes. */
static void draw_line(Plot *plot, const char *figure) {
    enum { ROOM_STEP = 7 };
    Pen pen = canvas_pen(plot->canvas, plot->area, 0);
    pen_write_right(&pen, LOOK_DIM, figure);
    const int room = (text_width(figure, false) / ROOM_STEP + 1) * ROOM_STEP;
    plot->area.width = clamp(plot->area.width - room, 0, plot->area.width);
    fit_scale(plot);
    draw_dots(plot);
}

static Rect draw_frame(Canvas *canvas, Rect area, const char *label) {
    enum { LABEL_WIDTH = 3 };
    const bool tall = area.height > 1;
    const uint32_t rule = canvas->unicode ? U'│' : '|';
    Rect inside = {0};
    for (int line = area.height; line-- > 0;) {
        Pen pen = canvas_pen(canvas, area, line);
        pen_format(&pen, LOOK_LABEL, "%*s", LABEL_WIDTH, line == 0 ? label : "");
        pen_repeat(&pen, tall ? LOOK_DIM : LOOK_STRONG, tall ? rule : '[', 1);
        const Pen middle = pen_take(&pen, pen_room(&pen) - 1);
        pen_repeat(&pen, tall ? LOOK_DIM : LOOK_STRONG, tall ? rule : ']', 1);
        inside = (Rect){middle.x, area.y, pen_room(&middle), area.height};
    }
    return inside;
}

void graph_draw(Canvas *canvas, Rect area, const Gauge *gauge, Series series) {
    Rect inside = draw_frame(canvas, area, gauge->label);
    Plot plot = {.canvas = canvas, .area = inside, .series = series, .scale = gauge->scale};
    if (area.height == 1) {
        plot.curve = ALL_CURVES;
        draw_line(&plot, gauge_fit(gauge_brief(gauge), inside.width * 2 / 3).text);
        return;
    }
    const bool mirrored = gauge->curve_count == CURVES_MAX;
    plot.area = rect_take_top(&inside, mirrored ? (inside.height + 1) / 2 : inside.height);
    draw_captioned(&plot,
                   *gauge->curves[0].caption ? gauge->curves[0].caption : gauge_brief(gauge));
    if (!mirrored)
        return;
    plot.area = inside;
    plot.curve = 1;
    plot.downwards = true;
    draw_captioned(&plot, gauge->curves[1].caption);
}
