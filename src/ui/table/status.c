#include "ui/table/status.h"

#include "base/alloc.h"
#include "base/text.h"
#include "table/limits.h"
#include "ui/meters/coverage.h"
#include "ui/table/stand_in.h"

#include <stdio.h>

enum { MESSAGE_LINES_MAX = 4 };

/* The longest that fits is used. */
static const struct {
    const char *before, *then, *after;
} obstacle_wordings[] = {
    {"Counters are -1: ", ". The ", " works here; pmutop --doctor says more."},
    {"Counters are -1: ", ". The ", " works."},
    {"-1: ", ". ", " works."},
    {"-1: ", ". Try ", ""},
};

/* Screens that need no PMU, best first. */
static const char *const refuges[] = {"Bottleneck", "Kernel", "I/O"};

const char *status_why_missing(const Ui *ui, const Column *column) {
    const char *obstacle = limit_obstacle(column, engine_snapshot(ui->engine));
    if (obstacle)
        return obstacle;
    return column_why_missing(column, engine_events(ui->engine),
                              engine_ability(ui->engine)->obstacle);
}

static void write_if_fits(Pen *pen, const char *text) {
    if (text_width(text, pen->canvas->unicode) <= pen_room(pen))
        pen_write(pen, LOOK_DIM, text);
}

static void name_refuge(const Ui *ui, Buffer *out) {
    buffer_truncate(out, 0);
    if (engine_needs(ui->engine)->wants.verdict)
        buffer_add(out, "BOUND column");
    else if (ui->table.has_stand_in && !status_why_missing(ui, stand_in_column()))
        buffer_format(out, "estimate %s", stand_in_column()->title);
    for (size_t i = 0; !out->length && i < LENGTH(refuges); i++)
        if (settings_find_screen(ui->settings, refuges[i]))
            buffer_format(out, "%s tab", refuges[i]);
}

/* It stands out only if the user can mend it. */
static void explain_obstacle(Ui *ui, Pen *pen, const char *obstacle, Notes notes) {
    const Look look = notes & NOTE_DENIED ? LOOK_WARNING : LOOK_DIM;
    name_refuge(ui, &ui->scratch);
    for (size_t i = 0; ui->scratch.length && i < LENGTH(obstacle_wordings); i++) {
        char line[256];
        if (snprintf(line, sizeof line, "%s%s%s%s%s", obstacle_wordings[i].before, obstacle,
                     obstacle_wordings[i].then, ui->scratch.data,
                     obstacle_wordings[i].after) > pen_room(pen))
            continue;
        pen_write(pen, look, line);
        return;
    }
    pen_format(pen, look, "-1: %s", obstacle);
}

static void explain_notes(Ui *ui, Pen *pen) {
    const Lane *missing = NULL;
    Notes all = 0;
    for (size_t i = 0; i < ui->table.lane_count; i++) {
        const Lane *lane = &ui->table.lanes[i];
        const Notes reasons = lane->notes & NOTES_MISSING & ~(Notes)NOTE_BLANK;
        const Notes first = reasons & -reasons;
        if (first && !(all & (first | (first - 1))))
            missing = lane;
        all |= lane->notes;
    }
    /* Why the estimate failed is news, and that there is no PMU is not. */
    for (size_t i = 0; i < ui->table.lane_count; i++)
        if (ui->table.lanes[i].column == stand_in_column() && missing &&
            events_lack_misses(engine_events(ui->engine)) &&
            status_why_missing(ui, stand_in_column()))
            missing = &ui->table.lanes[i];
    const char *why = missing ? status_why_missing(ui, missing->column) : NULL;
    if (why && why == engine_ability(ui->engine)->obstacle) {
        explain_obstacle(ui, pen, why, missing->notes);
        return;
    }
    if (missing)
        pen_format(pen, LOOK_DIM, "-1 in %s: %s.  ", missing->column->title,
                   why ? why : notes_first(missing->notes)->meaning);
    if (all & NOTES_ESTIMATE)
        write_if_fits(pen, all & NOTE_SCALED ? "~ is an estimate: counters are shared.  "
                           : all & NOTE_APPROXIMATE
                               ? "~ is an estimate: a near or an earlier figure.  "
                               : "~ is a lower bound: not all was counted.  ");
    if (missing || all & NOTES_ESTIMATE)
        write_if_fits(pen, "F1 explains.");
    else if (ui->command_output && !ui->view)
        pen_format(pen, LOOK_DIM, "The command's output goes to %s", ui->command_output);
}

/* It wraps, because the cause of a failure comes last. */
static void draw_message(Ui *ui, Rect line) {
    const bool unicode = ui->canvas.unicode;
    const int most = clamp(line.y / 4, 1, MESSAGE_LINES_MAX);
    int lines = 0;
    for (const char *rest = ui->message.message; *rest && lines < most; lines++)
        rest += text_wrap(rest, line.width, unicode);
    const Rect area = {line.x, line.y + 1 - lines, line.width, lines * line.height};
    const char *text = ui->message.message;
    for (int i = 0; i < area.height; i++) {
        Pen pen = canvas_pen(&ui->canvas, area, i);
        const size_t length = text_wrap(text, line.width, unicode);
        if (i + 1 < lines)
            pen_write_part(&pen, ui->message_look, text, length);
        else
            pen_write_marked(&pen, ui->message_look, text);
        pen_repeat(&pen, LOOK_PLAIN, ' ', pen_room(&pen));
        text += length;
    }
}

/* At the right end, so that the reason for a -1 stays where it is. */
static void draw_offer(const Ui *ui, Pen *pen) {
    const char *offer = ui->view ? NULL : coverage_offer(ui);
    if (!offer || pen_room(pen) < text_width(offer, false))
        return;
    Pen rest = pen_take(pen, pen_room(pen) - text_width(offer, false) - 2);
    pen_write_right(pen, LOOK_VALUE, offer);
    *pen = rest;
}

void status_draw(Ui *ui, Rect line) {
    Pen pen = canvas_pen(&ui->canvas, line, 0);
    if (ui->message_until > 0)
        draw_message(ui, line);
    else if (ui->view && ui->view->hint)
        pen_write_marked(&pen, LOOK_DIM, ui->view->hint);
    else {
        draw_offer(ui, &pen);
        explain_notes(ui, &pen);
    }
}
