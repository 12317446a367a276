#include "ui/widgets/pager.h"

#include "base/alloc.h"
#include "base/text.h"
#include "engine/process.h"
#include "table/filter.h"
#include "ui/widgets/chrome.h"
#include "ui/widgets/prompt.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const BarItem bar[] = {
    {"F3", "Search", INPUT_F(3)}, {"F4", "Filter", INPUT_F(4)}, {"Esc", "Done", INPUT_ESCAPE}, {0}};

static const BarItem reloading_bar[] = {{"F3", "Search", INPUT_F(3)},
                                        {"F4", "Filter", INPUT_F(4)},
                                        {"F5", "Refresh", INPUT_F(5)},
                                        {"Esc", "Done", INPUT_ESCAPE},
                                        {0}};

static int indent_of(const Pager *pager, int width) {
    return (int)pager->term_width * 2 < width ? (int)pager->term_width : 0;
}

static void unwrap(Pager *pager) {
    pager->piece_count = pager->wrapped_lines = 0;
}

static void wrap(Pager *pager, int width, bool unicode) {
    if (pager->wrapped_width != width)
        unwrap(pager);
    pager->wrapped_width = width;
    while (pager->wrapped_lines < pager->lines.count) {
        const size_t i = pager->wrapped_lines++;
        const char *line = pager->lines.items[i];
        if (!filter_matches(buffer_text(&pager->filter), line))
            continue;
        size_t start = 0;
        do {
            const size_t length =
                text_wrap(line + start, width - (start ? indent_of(pager, width) : 0), unicode);
            RESERVE(pager->pieces, pager->piece_capacity, pager->piece_count + 1);
            pager->pieces[pager->piece_count++] =
                (PagerPiece){(uint32_t)i, (uint32_t)start, (uint32_t)length};
            start += length;
        } while (line[start]);
    }
}

static void draw_piece(const Pager *pager, Pen pen, const PagerPiece *piece) {
    const char *line = pager->lines.items[piece->line];
    const Pen whole = pen;
    const bool heading = pager->term_width && *line != ' ';
    const size_t term =
        heading || piece->start || piece->length < pager->term_width ? 0 : pager->term_width;
    pen_take(&pen, piece->start ? indent_of(pager, pager->wrapped_width) : 0);
    pen_write_part(&pen, LOOK_VALUE, line, term);
    pen_write_part(&pen, heading ? LOOK_STRONG : LOOK_PLAIN, line + piece->start + term,
                   piece->length - term);
    if (pager->found == piece->line + 1)
        pen_tint(&whole, LOOK_FOLLOWED);
}

static void draw(Ui *ui, View *view, Rect area) {
    Pager *pager = (Pager *)view;
    Pen title = chrome_title(ui, &area);
    const bool at_end = pager->list.top + pager->list.height >= pager->piece_count;
    wrap(pager, area.width, ui->canvas.unicode);
    if (at_end && pager->source && pager->source->endless && !pager->found)
        pager->list.top = pager->piece_count;
    const int shown = list_fit(&pager->list, pager->piece_count, area.height);
    for (int line = 0; line < shown; line++)
        draw_piece(pager, canvas_pen(&ui->canvas, area, line),
                   &pager->pieces[pager->list.top + (size_t)line]);
    Pen name = pen_take(&title, pen_room(&title) - 6);
    pen_write_marked(&name, LOOK_TITLE, pager->title);
    if ((size_t)shown < pager->piece_count)
        pen_format(&title, LOOK_TITLE, "%4zu%%",
                   100 * (pager->list.top + (size_t)shown) / pager->piece_count);
    view->hint = pager->filter.length ? "Filtered. F4, then Esc, shows every line." : "";
    if (pager->inspection)
        view->hint = pager->source->waiting;
}

static void find(Pager *pager, const char *pattern, size_t start, size_t step) {
    pager->found = 0;
    for (size_t i = 0; *pattern && !pager->found && i < pager->piece_count; i++) {
        const size_t index = (start + i * step) % pager->piece_count;
        const PagerPiece *piece = &pager->pieces[index];
        if (piece->start == 0 && filter_matches(pattern, pager->lines.items[piece->line])) {
            pager->found = piece->line + 1;
            pager->list.top = index;
        }
    }
}

static void react_to_search(Ui *ui, PromptEvent event, Input input) {
    Pager *pager = (Pager *)ui->view;
    const char *pattern = buffer_text(&ui->prompt.text);
    if (event == PROMPT_CHANGED) {
        find(pager, pattern, 0, 1);
    } else if (input.code == INPUT_F(3) || input.code == INPUT_F(15)) {
        const size_t step = input.code == INPUT_F(3) ? 1 : pager->piece_count - 1;
        size_t last = 0;
        while (last < pager->piece_count && pager->pieces[last].line + 1 < pager->found)
            last++;
        find(pager, pattern, last + step, step);
    } else {
        pager->found = event == PROMPT_CANCELLED ? 0 : pager->found;
        list_scroll(&pager->list, pager->piece_count, input);
        return;
    }
    ui->prompt.failed = !pager->found && *pattern;
}

static void react_to_filter(Ui *ui, PromptEvent event, Input input) {
    Pager *pager = (Pager *)ui->view;
    buffer_truncate(&pager->filter, 0);
    buffer_add(&pager->filter, event == PROMPT_CANCELLED ? "" : buffer_text(&ui->prompt.text));
    list_scroll(&pager->list, pager->piece_count, input);
    unwrap(pager);
}

static void take_input(Ui *ui, View *view, Input input) {
    Pager *pager = (Pager *)view;
    if (input.code == ' ')
        input.code = INPUT_PAGE_DOWN;
    if (input_leaves(input) || input.code == INPUT_ENTER || input.code == INPUT_F(1))
        ui_close(ui);
    else if (input.code == INPUT_F(3) || input.code == '/')
        prompt_open(ui, "Search", "", prompt_search_bar, react_to_search);
    else if (input.code == INPUT_F(4) || input.code == '\\')
        prompt_open(ui, "Filter", buffer_text(&pager->filter), prompt_plain_bar, react_to_filter);
    else if (input.code == INPUT_F(5) && pager->source)
        pager_load(ui, pager, pager->source);
    else
        list_scroll(&pager->list, pager->piece_count, input);
}

static bool update(Ui *ui, View *view) {
    (void)ui;
    Pager *pager = (Pager *)view;
    if (!pager->inspection)
        return false;
    Error error;
    const size_t before = pager->lines.count;
    const InspectionState state = engine_take_inspection(pager->inspection, &pager->lines, &error);
    if (state == INSPECTION_RUNNING)
        return pager->lines.count > before;
    if (state == INSPECTION_FAILED)
        pager_add(pager, "%s: %s.", pager->source->failure, error.message);
    else if (pager->lines.count == (pager->source->heading != NULL))
        pager_add(pager, pager->source->heading ? "There are none." : "It is empty.");
    engine_end_inspection(pager->inspection);
    pager->inspection = NULL;
    view->tick_seconds = 0;
    return true;
}

static void close_pager(Ui *ui, View *view) {
    (void)ui;
    Pager *pager = (Pager *)view;
    engine_end_inspection(pager->inspection);
    string_list_free(&pager->lines);
    buffer_free(&pager->filter);
    free(pager->pieces);
}

Pager *pager_open(Ui *ui, const char *format, ...) {
    static const ViewKind kind = {.draw = draw,
                                  .input = take_input,
                                  .update = update,
                                  .close = close_pager,
                                  .hides_header = true};
    Pager *pager = ui_open(ui, &kind, bar, sizeof *pager);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pager->title, sizeof pager->title, format, arguments);
    va_end(arguments);
    return pager;
}

void pager_load(Ui *ui, Pager *pager, const PagerSource *source) {
    static const double poll_seconds = 0.02;
    pager->source = source;
    pager->view.bar = reloading_bar;
    pager->found = 0;
    string_list_free(&pager->lines);
    unwrap(pager);
    engine_end_inspection(pager->inspection);
    pager->inspection = NULL;
    const Task *process = snapshot_find(engine_snapshot(ui->engine), pager->process);
    if (!process || process->ended) {
        pager_add(pager, "It has ended.");
        return;
    }
    if (source->heading)
        pager_add(pager, "%s", source->heading);
    pager->inspection = engine_inspect(ui->engine, pager->process, source->topic);
    pager->view.tick_seconds = poll_seconds;
}

void pager_add(Pager *pager, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    string_list_add(&pager->lines, line);
}
