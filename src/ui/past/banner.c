#include "ui/past/banner.h"

#include "base/alloc.h"
#include "engine/past.h"
#include "table/format.h"

static void draw_time(Ui *ui, Pen pen) {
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
    const char *play = !replay ? "" : engine_plan(ui->engine)->paused ? "Z play  " : "Z stop  ";
    /* The longest that fits is used. */
    static const char *const zoom_hints[] = {"z o zoom  B compare  ", "z o zoom  ", ""};
    for (size_t i = 0; ui_table_has_keys(ui) && i < LENGTH(zoom_hints); i++) {
        buffer_truncate(text, 0);
        buffer_format(text, "( ) step  { } peak  @ time  %s%sEsc %s ", zoom_hints[i], play,
                      replay ? "end" : "now");
        if ((int)text->length <= pen_room(&pen) || i + 1 == LENGTH(zoom_hints)) {
            pen_write_right(&pen, LOOK_ALARM, text->data);
            return;
        }
    }
}

bool banner_key_ends_comparison(const Ui *ui) {
    const Snapshot *baseline = engine_baseline(ui->engine);
    return baseline && (engine_time_mode(ui->engine) == TIME_MODE_LIVE ||
                        baseline->timestamp == engine_snapshot(ui->engine)->timestamp);
}

static void draw_baseline(Ui *ui, Pen pen, const Snapshot *baseline) {
    const double age = engine_snapshot(ui->engine)->timestamp - baseline->timestamp;
    const bool live = engine_time_mode(ui->engine) == TIME_MODE_LIVE;
    pen_format(&pen, LOOK_SORTED, " CHANGE from %s",
               format_date_and_time(baseline->timestamp).text);
    if (age != 0)
        pen_format(&pen, LOOK_SORTED, ", %s %s", format_span(fabs(age)).text,
                   age < 0 ? "later"
                   : live  ? "ago"
                           : "earlier");
    pen_tint(&pen, LOOK_SORTED);
    pen_take(&pen, 2);
    if (ui_table_has_keys(ui))
        pen_write_right(&pen, LOOK_SORTED,
                        banner_key_ends_comparison(ui) ? "B values "
                                                       : "B from here, twice: values ");
}

void banner_draw(Ui *ui, Rect *area) {
    if (engine_time_mode(ui->engine) != TIME_MODE_LIVE)
        draw_time(ui, canvas_pen(&ui->canvas, rect_take_top(area, 1), 0));
    /* Only the table shows changes. */
    if (engine_baseline(ui->engine) && !ui->view)
        draw_baseline(ui, canvas_pen(&ui->canvas, rect_take_top(area, 1), 0),
                      engine_baseline(ui->engine));
}
