#include "ui/profile/range_bar.h"

#include "table/format.h"
#include "table/profile/weight.h"
#include "ui/meters/meters.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CELLS_MAX = PROFILE_BINS / 2, ZOOM_FACTOR = 4 };

static const double shortest_seconds = 0.002;

typedef struct {
    char text[32];
} TimeText;

static TimeText time_text(const RangeBar *bar, const ProfileTimeline *timeline, double time) {
    TimeText out;
    if (bar->is_past)
        snprintf(out.text, sizeof out.text, "%s", strchr(format_date_and_time(time).text, ' ') + 1);
    else
        snprintf(out.text, sizeof out.text, "%.2f s", fmax(time - timeline->origin, 0));
    return out;
}

PeriodText range_bar_describe(const RangeBar *bar, const ProfileTimeline *timeline, Period period) {
    const double length = period_length(period);
    PeriodText out;
    snprintf(out.text, sizeof out.text, "%s to %s (%.20s)",
             time_text(bar, timeline, period.first).text,
             time_text(bar, timeline, period.last).text,
             length < 60 ? weight_text((uint64_t)(length * 1e6), WEIGHT_MICROSECONDS).text
                         : format_span(length).text);
    return out;
}

static Period cell_period(const RangeBar *bar, Period window, int cell) {
    const double step = period_length(window) / bar->cells;
    return (Period){window.first + cell * step, window.first + (cell + 1) * step};
}

/* The mean of its bins, since cells differ in how many they have. */
static double cell_weight(const RangeBar *bar, const ProfileTimeline *timeline, int cell) {
    const int first = cell * PROFILE_BINS / bar->cells;
    const int end = (cell + 1) * PROFILE_BINS / bar->cells;
    double sum = 0;
    for (int bin = first; bin < end; bin++)
        sum += timeline->bins[bin];
    return sum / (end - first);
}

static int highest_cell(const RangeBar *bar, const ProfileTimeline *timeline) {
    int highest = 0;
    for (int cell = 1; cell < bar->cells; cell++)
        if (cell_weight(bar, timeline, cell) > cell_weight(bar, timeline, highest))
            highest = cell;
    return highest;
}

static bool is_selected(const RangeBar *bar, Period cell) {
    const Period range = bar->focus.range;
    const double overlap = fmin(cell.last, range.last) - fmax(cell.first, range.first);
    return overlap > 0.4 * fmin(period_length(cell), period_length(range));
}

static void draw_caption(Pen pen, const RangeBar *bar, const ProfileTimeline *timeline) {
    const Period window = timeline->focus.window;
    const TimeText last = time_text(bar, timeline, window.last);
    Pen rest = pen_take(&pen, pen_room(&pen) - (int)strlen(last.text) - 1);
    pen_write_right(&pen, LOOK_LABEL, last.text);
    pen_format(&rest, LOOK_LABEL, "%s   ", time_text(bar, timeline, window.first).text);
    const bool has_range = period_length(bar->focus.range) > 0;
    if (has_range)
        pen_format(&rest, LOOK_STRONG, "%s  ",
                   range_bar_describe(bar, timeline, bar->focus.range).text);
    const char *keys = has_range ? "( ) move, [ ] size, = all" : "} or a click selects a range";
    if ((int)strlen(keys) <= pen_room(&rest))
        pen_write(&rest, LOOK_DIM, keys);
}

void range_bar_draw(Ui *ui, RangeBar *bar, const ProfileTimeline *timeline, Rect area) {
    const Period window = timeline->focus.window;
    if (period_length(window) <= 0)
        return;
    area = (Rect){area.x + 1, area.y, clamp(area.width - 2, 1, CELLS_MAX), area.height};
    bar->cells = area.width;
    const double top = cell_weight(bar, timeline, highest_cell(bar, timeline));
    Pen pen = canvas_pen(&ui->canvas, area, 0);
    for (int cell = 0; cell < bar->cells; cell++) {
        const double weight = cell_weight(bar, timeline, cell);
        const Look look = is_selected(bar, cell_period(bar, window, cell)) ? LOOK_SELECTED
                          : weight > 0                                     ? LOOK_METER_MAIN
                                                                           : LOOK_DIM;
        Pen own = pen_take(&pen, 1);
        canvas_add_zone(
            &ui->canvas, pen_rect(&own),
            (Input){.code = INPUT_PICK_ITEM, .pane = RANGE_BAR_PANE, .index = (uint32_t)cell});
        pen_repeat(&own, look, meter_level(top > 0 ? 0.85 * weight / top : 0, ui->canvas.unicode),
                   1);
    }
    draw_caption(canvas_pen(&ui->canvas, area, 1), bar, timeline);
}

/* Moves it back inside, and shortens it only if it must. */
static Period fit_inside(Period period, Period window) {
    const double length = fmin(period_length(period), period_length(window));
    const double first = fmax(fmin(period.first, window.last - length), window.first);
    return (Period){first, first + length};
}

static Period scaled(Period period, double factor) {
    const double middle = (period.first + period.last) / 2;
    const double half = fmax(factor * period_length(period), shortest_seconds) / 2;
    return (Period){middle - half, middle + half};
}

/* The highest cell, with those beside it that are nearly as high. */
static Period peak_period(const RangeBar *bar, const ProfileTimeline *timeline) {
    int first = highest_cell(bar, timeline);
    int last = first;
    const double least = 0.7 * cell_weight(bar, timeline, first);
    while (first > 0 && cell_weight(bar, timeline, first - 1) > least)
        first--;
    while (last + 1 < bar->cells && cell_weight(bar, timeline, last + 1) > least)
        last++;
    const Period window = timeline->focus.window;
    return (Period){cell_period(bar, window, first).first, cell_period(bar, window, last).last};
}

static void click(RangeBar *bar, Period cell) {
    Period *range = &bar->focus.range;
    *range = bar->clicked ? (Period){fmin(range->first, cell.first), fmax(range->last, cell.last)}
                          : cell;
    bar->clicked = !bar->clicked;
}

static Period moved(const RangeBar *bar, Period window, uint32_t key) {
    const Period range = bar->focus.range;
    const double step = key == ')' ? period_length(range) : -period_length(range);
    if (step == 0)
        return cell_period(bar, window, key == ')' ? 0 : bar->cells - 1);
    return fit_inside((Period){range.first + step, range.last + step}, window);
}

/* The range stays in view. With none, the new window becomes the range. */
static void zoom_in(RangeBar *bar, Period window, Period shown) {
    const double factor = period_length(window) / period_length(shown) / ZOOM_FACTOR;
    const bool has_range = period_length(bar->focus.range) > 0;
    bar->focus.window = fit_inside(scaled(shown, has_range ? fmax(factor, 1) : factor), window);
    if (!has_range)
        bar->focus.range = bar->focus.window;
}

bool range_bar_input(RangeBar *bar, const ProfileTimeline *timeline, Input input) {
    const Period window = timeline->focus.window;
    Period *range = &bar->focus.range;
    const Period shown = period_length(*range) > 0 ? *range : window;
    if (bar->cells == 0 || period_length(window) <= 0)
        return false;
    if (input.code == INPUT_PICK_ITEM && input.pane == RANGE_BAR_PANE) {
        click(bar, cell_period(bar, window, (int)input.index));
        return true;
    }
    if (input.code == '(' || input.code == ')')
        *range = moved(bar, window, input.code);
    else if (input.code == '[' || input.code == ']')
        *range = fit_inside(scaled(shown, input.code == ']' ? 2 : 0.5), window);
    else if (input.code == '{' || input.code == '}')
        *range = peak_period(bar, timeline);
    else if (input.code == '=')
        bar->focus = (ProfileFocus){.window = bar->is_past ? window : (Period){0, 0}};
    else if (input.code == 'z')
        zoom_in(bar, window, shown);
    else if (input.code == 'o')
        bar->focus.window = bar->is_past ? scaled(window, ZOOM_FACTOR) : (Period){0, 0};
    else
        return false;
    bar->clicked = false;
    return true;
}
