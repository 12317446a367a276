#include "ui/frame.h"

#include "base/clock.h"
#include "base/text.h"
#include "ui/keys.h"
#include "ui/meters/header.h"
#include "ui/past/banner.h"
#include "ui/past/time_keys.h"
#include "ui/past/timeline.h"
#include "ui/table/alerts.h"
#include "ui/table/selection.h"
#include "ui/table/sentence.h"
#include "ui/table/status.h"
#include "ui/table/subject.h"
#include "ui/table/table_view.h"
#include "ui/widgets/chrome.h"
#include "ui/widgets/prompt.h"

#include <math.h>
#include <stdlib.h>

enum { SENTENCE_HEIGHT_MIN = 16 };

static const double first_hints_seconds = 30;

void ui_start(Ui *ui, bool unicode) {
    ui->canvas.unicode = unicode;
    ui->first_hints_until = clock_steady() + first_hints_seconds;
    ui->bindings = key_table;
    ui->binding_count = key_table_count;
    ui->first_uptime = engine_snapshot(ui->engine)->system.boot_clock;
    buffer_add(&ui->filter, engine_plan(ui->engine)->query.filter);
    ui_apply(ui);
}

void ui_free(Ui *ui) {
    while (ui->view)
        ui_close(ui);
    engine_plan(ui->engine)->query.filter = "";
    canvas_free(&ui->canvas);
    free(ui->table.slots);
    column_list_free(&ui->table.turned_on);
    free(ui->table.cells);
    buffer_free(&ui->prompt.text);
    buffer_free(&ui->filter);
    buffer_free(&ui->search);
    buffer_free(&ui->scratch);
    engine_timeline_free(&ui->timeline.data);
    trace_free(&ui->detail_trace);
    series_free(&ui->graphs);
    column_list_free(&ui->detailed);
}

void ui_input(Ui *ui, Input input) {
    if (input.code == INPUT_CLICK)
        input = canvas_click(&ui->canvas, input.x, input.y);
    if (input.code == INPUT_NONE)
        return;
    const bool takes_text = ui->prompt.label || (ui->view && ui->view->takes_text);
    if (input.arrival == ARRIVAL_PASTE && takes_text &&
        (input.code >= INPUT_UP || text_is_control(input.code)))
        return;
    ui->message_until = ui->first_hints_until = 0;
    if (input.arrival == ARRIVAL_PASTE && !takes_text)
        ui_refuse_paste(ui);
    else if (input.code == INPUT_CONTROL('L'))
        ui->repaint = true;
    else if (ui->prompt.label)
        prompt_input(ui, input);
    else if (ui->view)
        ui->view->kind->input(ui, ui->view, input);
    else
        ui->passed_on = input;
    const Input passed_on = ui->passed_on;
    ui->passed_on = (Input){0};
    if (passed_on.code != INPUT_NONE)
        keys_dispatch(ui, passed_on);
}

static bool update_view(Ui *ui) {
    return ui->view && ui->view->kind->update && ui->view->kind->update(ui, ui->view);
}

bool ui_outlasts_command(const Ui *ui) {
    const View *view = ui->view;
    while (view && !view->kind->outlasts_command)
        view = view->below;
    return view != NULL;
}

void ui_refreshed(Ui *ui) {
    if (clock_steady() >= ui->first_hints_until)
        ui->first_hints_until = 0;
    alerts_announce_oom_kills(ui);
    selection_find(ui);
    update_view(ui);
}

void ui_answered(Ui *ui) {
    if (engine_needs(ui->engine)->wants.sources & SOURCES_BLOCKING)
        ui_apply(ui);
    update_view(ui);
}

double ui_next_tick(const Ui *ui) {
    if (time_keys_have_work(ui))
        return 0;
    const double view =
        ui->view && ui->view->tick_seconds > 0 ? clock_steady() + ui->view->tick_seconds : INFINITY;
    const double due = ui->table.subject_due;
    const double next = due > 0 && due < view ? due : view;
    return ui->message_until > 0 && ui->message_until < next ? ui->message_until : next;
}

bool ui_tick(Ui *ui) {
    subject_follow_selection(ui);
    const bool worked = time_keys_work(ui);
    const bool expired = ui->message_until > 0 && clock_steady() >= ui->message_until;
    if (expired)
        ui->message_until = 0;
    return (ui->view && ui->view->tick_seconds > 0 && update_view(ui)) || expired || worked;
}

static void draw(Ui *ui, int width, int height) {
    ui->table.role = TABLE_UNSEEN;
    canvas_reset(&ui->canvas, width, height);
    Rect area = {0, 0, width, height};
    const Rect bar = rect_take_bottom(&area, height > 3);
    const Rect status =
        rect_take_bottom(&area, height > 7 || (height > 4 && ui->message_until > 0));
    for (size_t i = 0; i < ui->table.slot_count; i++)
        ui->table.slots[i].notes = 0;
    banner_draw(ui, &area);
    timeline_draw(ui, &area);
    ui->header_shows_scope = (!ui->view || !ui->view->kind->hides_header) && header_draw(ui, &area);
    if (ui->view) {
        ui->view->kind->draw(ui, ui->view, area);
    } else {
        const bool has_sentence =
            height >= SENTENCE_HEIGHT_MIN && !engine_snapshot(ui->engine)->offline;
        const Rect sentence = rect_take_bottom(&area, has_sentence);
        chrome_draw_screens(ui, &area);
        table_view_draw(ui, area, TABLE_FOCUSED);
        if (has_sentence)
            sentence_draw(ui, canvas_pen(&ui->canvas, sentence, 0));
    }
    status_draw(ui, status);
    Pen pen = canvas_pen(&ui->canvas, bar, 0);
    if (ui->prompt.label)
        prompt_draw(ui, pen);
    else if (ui->view)
        chrome_draw_bar(&pen, ui->view->bar);
    else
        keys_draw_bar(ui, &pen);
}

static RowRange fill(Ui *ui) {
    const RowRange sight = table_view_sight(ui);
    engine_fill_rows(ui->engine, sight.first, sight.count, FILL_FRESH);
    if (ui->view && ui->view->kind->fill)
        ui->view->kind->fill(ui, ui->view);
    return sight;
}

/* Only drawing shows how much room the table has, so after a change of layout it takes two goes. */
void ui_render(Ui *ui, int width, int height) {
    header_ask(ui, width, height);
    if (!ui->view && (ui->table.role != TABLE_FOCUSED || height != ui->canvas.height)) {
        ui->table.role = TABLE_FOCUSED;
        ui->table.height = height;
    }
    const RowRange filled = fill(ui);
    timeline_fill(ui);
    draw(ui, width, height);
    const RowRange sight = table_view_sight(ui);
    if (sight.count == 0 ||
        (sight.first >= filled.first && sight.first + sight.count <= filled.first + filled.count))
        return;
    fill(ui);
    draw(ui, width, height);
}
