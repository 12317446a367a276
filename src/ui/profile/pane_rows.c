#include "ui/profile/pane_rows.h"

#include "table/profile/stack_search.h"

void pane_rows_draw(Ui *ui, const PaneRows *rows, const ProfileBrowser *browser, List *list,
                    size_t count, Rect area) {
    const int shown = list_fit_cursor(list, count, area.height);
    for (int line = 0; line < shown; line++) {
        const size_t row = list->top + (size_t)line;
        const Pen pen = canvas_pen(&ui->canvas, area, line);
        canvas_add_zone(&ui->canvas, pen_rect(&pen),
                        (Input){.code = INPUT_PICK_ITEM, .index = (uint32_t)row});
        rows->draw(pen, browser, row);
        if (row == list->cursor)
            pen_tint(&pen, LOOK_SELECTED);
    }
}

size_t pane_rows_find(const PaneRows *rows, const ProfileBrowser *browser, size_t count,
                      size_t selected, Seek seek) {
    const size_t step = seek == SEEK_PREVIOUS ? count - 1 : 1;
    const size_t first = seek == SEEK_HERE ? 0 : selected + step;
    for (size_t tried = 0; tried < count; tried++) {
        const size_t row = (first + tried * step) % count;
        if (stack_name_matches(rows->name(browser, row), buffer_text(&browser->search)))
            return row;
    }
    return count;
}
