#include "ui/widgets/chrome.h"

#include "base/text.h"
#include "engine/past.h"
#include "table/format.h"

enum { TAB_PADDING = 3, BAR_LABEL_WIDTH = 6 };

void chrome_draw_tabs(Pen *pen, const char *const *names, size_t count, size_t current) {
    const bool unicode = pen->canvas->unicode;
    size_t first = current;
    for (int used = text_width(names[current], unicode) + TAB_PADDING; first > 0; first--) {
        used += text_width(names[first - 1], unicode) + TAB_PADDING;
        if (used > pen_room(pen))
            break;
    }
    for (size_t i = first; i < count; i++) {
        pen_take(pen, 1);
        if (i > current && text_width(names[i], unicode) + 1 > pen_room(pen))
            break;
        Pen tab = pen_take(pen, text_width(names[i], unicode) + 2);
        canvas_add_zone(pen->canvas, pen_rect(&tab),
                        (Input){.code = INPUT_PICK_TAB, .index = (uint32_t)i});
        pen_format(&tab, i == current ? LOOK_TITLE : LOOK_TAB, i == current ? "[%s]" : " %s ",
                   names[i]);
    }
}

static void describe_modes(const Ui *ui, Buffer *out) {
    const Plan *plan = engine_plan(ui->engine);
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    buffer_add(out,
               plan->paused && engine_time_mode(ui->engine) != TIME_MODE_REPLAY ? "  PAUSED" : "");
    if (plan->mode == COUNTS_TOTAL)
        buffer_format(
            out, "  totals since %s",
            format_time_of_day(snapshot->timestamp - (snapshot->now - snapshot->totals_since))
                .text);
    buffer_add(out, plan->mode == COUNTS_DELTA ? "  deltas" : "");
    if (plan->group_by)
        buffer_format(out, "  by %s", group_by_table[plan->group_by].name);
    if (ui->filter.length)
        buffer_format(out, "  filter: %.24s", ui->filter.data);
    if (plan->query.selection.by_user)
        buffer_format(out, "  user: %s", ui->user_name);
    buffer_add(out, ui->table.following ? "  following" : "");
    buffer_add(out, ui->readonly ? "  read-only" : "");
    if (snapshot->system_wide && !ui_option(ui, OPTION_SHOW_METERS))
        buffer_add(out, "  system-wide");
    if (!ui->header_shows_scope)
        buffer_format(out, "  (%s)", scope_name(engine_counting_support(ui->engine)->scope));
}

void chrome_draw_screens(Ui *ui, Rect *area) {
    enum { LINES_MIN = 4, TABS_WIDTH_MIN = 14 };
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(area, area->height >= LINES_MIN), 0);
    const char *names[SCREENS_MAX + 1] = {0};
    for (size_t i = 0; i < ui->settings->screen_count; i++)
        names[i] = ui->settings->screens[i].name;
    buffer_truncate(&ui->scratch, 0);
    describe_modes(ui, &ui->scratch);
    const int spare = pen_room(&pen) - text_width(ui->scratch.data, ui->canvas.unicode) - 1;
    Pen tabs = pen_take(&pen, spare > TABS_WIDTH_MIN ? spare : TABS_WIDTH_MIN);
    chrome_draw_tabs(&tabs, names, ui->settings->screen_count, ui->screen);
    pen_write_marked(&pen, LOOK_WARNING, ui->scratch.data);
}

void chrome_draw_bar_item(Pen *pen, const BarItem *item) {
    Rect zone = pen_rect(pen);
    pen_write(pen, LOOK_PLAIN, item->key);
    pen_format(pen, LOOK_BAR, text_width(item->label, true) > BAR_LABEL_WIDTH ? "%s " : "%-6s",
               item->label);
    zone.width = pen->x - zone.x;
    canvas_add_zone(pen->canvas, zone, (Input){.code = item->code});
    pen_tint(pen, LOOK_BAR);
}

void chrome_draw_bar(Pen *pen, const BarItem *items) {
    for (; items->key; items++) {
        chrome_draw_bar_item(pen, items);
        pen_take(pen, text_width(items->label, true) == BAR_LABEL_WIDTH);
    }
}

Pen chrome_title(Ui *ui, Rect *area) {
    const Pen pen = canvas_pen(&ui->canvas, rect_take_top(area, 1), 0);
    pen_tint(&pen, LOOK_TITLE);
    return pen;
}
