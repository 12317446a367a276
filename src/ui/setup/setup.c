#include "ui/setup/setup.h"

#include "base/alloc.h"
#include "ui/actions/actions.h"
#include "ui/table/table_view.h"
#include "ui/widgets/chrome.h"

enum { PREVIEW_LINES_MIN = 3, PREVIEW_AREA_MIN = 12 };

static const SetupPage *const pages[] = {
    &setup_counters_page, &setup_columns_page, &setup_events_page, &setup_screens_page,
    &setup_meters_page,   &setup_display_page, &setup_colors_page,
};

static const char *title_of(const Ui *ui, const SetupPage *page, size_t pane) {
    return page->title ? page->title(ui, pane) : page->titles[pane];
}

static size_t pane_count(const Ui *ui, const SetupPage *page) {
    size_t count = 1;
    while (count < SETUP_PANES_MAX && title_of(ui, page, count))
        count++;
    return count;
}

static void draw_item(Pen pen, const SetupPage *page, const SetupItem *item) {
    static const char *const boxes[] = {
        [BOX_NONE] = " ", [BOX_GAP] = "     ", [BOX_EMPTY] = " [ ] ", [BOX_TICKED] = " [x] "};
    pen_write(&pen, item->box == BOX_TICKED ? LOOK_GOOD : LOOK_LABEL, boxes[item->box]);
    const int beside_status =
        item->text ? page->name_width : pen_room(&pen) - page->status_width - 1;
    Pen name = pen_take(&pen, item->status || item->text ? clamp(beside_status, 0, page->name_width)
                                                         : pen_room(&pen));
    pen_write_marked(&name, item->box == BOX_TICKED ? LOOK_STRONG : LOOK_PLAIN, item->name);
    pen_take(&pen, 1);
    Pen status = pen_take(&pen, item->status ? page->status_width + 1 : 0);
    pen_write_marked(&status, item->status_look, item->status ? item->status : "");
    pen_write_marked(&pen, LOOK_DIM, item->text ? item->text : "");
}

static void draw_pane(Ui *ui, Setup *setup, size_t pane, Rect area) {
    const SetupPage *page = pages[setup->page];
    const size_t count = page->count(ui, setup, pane);
    List *list = &setup->lists[pane];
    Pen title = chrome_title(ui, &area);
    const int shown = list_fit_cursor(list, count, area.height);
    Pen marks = title;
    pen_format(&title, LOOK_TITLE, " %s%s", title_of(ui, page, pane),
               page->takes_text ? buffer_text(&setup->query) : "");
    pen_write(&title, LOOK_UNFOCUSED, page->takes_text ? " " : "");
    if (list->top + (size_t)shown < count)
        pen_write_right(&marks, LOOK_TITLE, "(more) ");
    for (int line = 0; line < shown; line++) {
        const size_t index = list->top + (size_t)line;
        const SetupItem item = page->item(ui, setup, pane, index);
        const Pen pen = canvas_pen(&ui->canvas, area, line);
        draw_item(pen, page, &item);
        canvas_add_zone(
            &ui->canvas, pen_rect(&pen),
            (Input){.code = INPUT_PICK_ITEM, .pane = (uint32_t)pane, .index = (uint32_t)index});
        if (index != list->cursor || pane != setup->pane)
            continue;
        pen_tint(&pen, setup->carrying ? LOOK_FOLLOWED : LOOK_SELECTED);
        buffer_add(&setup->hint, setup->carrying ? "Up and Down move it. Enter puts it down."
                                 : item.hint     ? item.hint
                                                 : "");
    }
}

static void draw(Ui *ui, View *view, Rect area) {
    Setup *setup = (Setup *)view;
    const SetupPage *page = pages[setup->page];
    const char *names[LENGTH(pages)];
    for (size_t i = 0; i < LENGTH(pages); i++)
        names[i] = pages[i]->name;
    Pen tabs = canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0);
    chrome_draw_tabs(&tabs, names, LENGTH(pages), setup->page);
    pen_write_right(&tabs, LOOK_LABEL, ui_screen(ui)->name);
    const int preview =
        area.height < PREVIEW_AREA_MIN ? 0 : clamp(area.height / 4, PREVIEW_LINES_MIN, INT32_MAX);
    Rect lists = rect_take_top(&area, clamp(area.height - preview, 0, SETUP_LINES_MAX));
    buffer_truncate(&setup->hint, 0);
    const size_t panes = pane_count(ui, page);
    const int width = panes > 3 ? ui->canvas.width / (int)panes - 1 : ui->canvas.width / 3;
    setup->pane = setup->pane < panes ? setup->pane : panes - 1;
    for (size_t pane = 0; pane < panes; pane++) {
        draw_pane(ui, setup, pane, rect_take_left(&lists, pane + 1 < panes ? width : lists.width));
        rect_take_left(&lists, 1);
    }
    if (area.height > 0)
        table_view_draw(ui, area, TABLE_PREVIEW);
    view->bar = page->bar;
    view->hint = setup->hint.data;
}

static void turn_to(Setup *setup, size_t page) {
    setup->page = page % LENGTH(pages);
    setup->view.takes_text = pages[setup->page]->takes_text;
    setup->pane = 0;
    for (size_t i = 0; i < SETUP_PANES_MAX; i++)
        setup->lists[i] = (List){.height = setup->lists[0].height};
}

/* Left and Right go from pane to pane, and on to the next page. */
static bool navigate(const Ui *ui, Setup *setup, Input input) {
    const size_t panes = pane_count(ui, pages[setup->page]);
    if (input.code == INPUT_PICK_TAB)
        turn_to(setup, input.index);
    else if (input.code == INPUT_TAB || (input.code == INPUT_RIGHT && setup->pane + 1 == panes))
        turn_to(setup, setup->page + 1);
    else if (input.code == INPUT_BACK_TAB || (input.code == INPUT_LEFT && setup->pane == 0))
        turn_to(setup, setup->page + LENGTH(pages) - 1);
    else if (input.code == INPUT_LEFT || input.code == INPUT_RIGHT)
        setup->pane = input.code == INPUT_LEFT ? setup->pane - 1 : setup->pane + 1;
    else
        return false;
    return true;
}

/* Any key but the two arrows puts the item down. Returns whether the input has been used. */
static bool carry(Ui *ui, Setup *setup, Input input) {
    const SetupPage *page = pages[setup->page];
    const bool was_carrying = setup->carrying;
    if (was_carrying && (input.code == INPUT_UP || input.code == INPUT_DOWN)) {
        page->input(ui, setup, (Input){.code = input.code == INPUT_UP ? INPUT_F(7) : INPUT_F(8)});
        return true;
    }
    setup->carrying = !was_carrying && input.code == INPUT_ENTER &&
                      setup->pane < page->ordered_panes &&
                      (setup->pane == 0 || setup->pane + 1 < pane_count(ui, page)) &&
                      *setup_cursor(setup) < page->count(ui, setup, setup->pane);
    return setup->carrying ||
           (was_carrying && (input.code == INPUT_ENTER || input.code == INPUT_ESCAPE));
}

static void fill(Ui *ui, View *view) {
    Setup *setup = (Setup *)view;
    if (pages[setup->page]->fill)
        pages[setup->page]->fill(ui, setup);
}

static void take_input(Ui *ui, View *view, Input input) {
    Setup *setup = (Setup *)view;
    const SetupPage *page = pages[setup->page];
    fill(ui, view);
    if (carry(ui, setup, input))
        return;
    if (input_leaves(input) && !(page->takes_text && input.code == 'q')) {
        ui_close(ui);
        return;
    }
    if (navigate(ui, setup, input))
        return;
    if (input.code == INPUT_PICK_ITEM && input.pane < pane_count(ui, page)) {
        const bool again = setup->pane == input.pane && *setup_cursor(setup) == input.index;
        setup->pane = input.pane;
        *setup_cursor(setup) = input.index;
        const bool has_box = input.index < page->count(ui, setup, input.pane) &&
                             page->item(ui, setup, input.pane, input.index).box >= BOX_EMPTY;
        input.code = again || has_box ? INPUT_ENTER : INPUT_NONE;
    }
    if (input.code == INPUT_ENTER && !page->takes_text)
        input.code = ' ';
    List *list = &setup->lists[setup->pane];
    const size_t count = page->count(ui, setup, setup->pane);
    list_fit(list, count, (int)list->height);
    if (!list_move(list, count, input) && (count > 0 || page->takes_text || page->input_when_empty))
        page->input(ui, setup, input);
}

static void close_setup(Ui *ui, View *view) {
    (void)ui;
    Setup *setup = (Setup *)view;
    setup_free_events(setup);
    column_list_free(&setup->columns);
    buffer_free(&setup->text);
    buffer_free(&setup->hint);
}

ACTION(action_setup) {
    static const ViewKind kind = {
        .draw = draw, .fill = fill, .input = take_input, .close = close_setup};
    ui_open(ui, &kind, pages[0]->bar, sizeof(Setup));
}
