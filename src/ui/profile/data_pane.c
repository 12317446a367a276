/* The data that the samples went to: a sentence, the shared cache lines, a row for each variable or
 * mapping, and the functions that use the selected one. */
#include "table/profile/data_words.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"
#include "ui/profile/heading.h"
#include "ui/profile/pane_rows.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"
#include "ui/widgets/chrome.h"

enum { SENTENCE_LINES = 3, LINES_SHOWN = 3, USERS_SHOWN = 3, HEIGHT_FOR_USERS = 9 };

static size_t selected_row(const ProfileBrowser *browser) {
    const DataProfile *data = &browser->profile->data;
    for (size_t i = 0; i < data->count; i++)
        if (data->items[i].id + 1 == browser->chosen_data)
            return i;
    return 0;
}

static void select_row(ProfileBrowser *browser, size_t row) {
    browser->chosen_data = browser->profile->data.items[row].id + 1;
}

static void draw_shared_lines(Ui *ui, const Profile *profile, Rect *area) {
    const DataProfile *data = &profile->data;
    if (!data->line_count)
        return;
    Pen pen = chrome_title(ui, area);
    pen_write(&pen, LOOK_TITLE, " SHARE  SHARING  THREADS  CACHE LINE OF");
    if (data->line_count > LINES_SHOWN)
        pen_format(&pen, LOOK_TITLE, "  (%d of %zu lines)", LINES_SHOWN, data->line_count);
    for (size_t i = 0; i < data->line_count && i < LINES_SHOWN; i++) {
        const SharedLine *line = &data->lines[i];
        Buffer fields = {0};
        data_add_fields(line, &fields);
        pen = canvas_pen(&ui->canvas, rect_take_top(area, 1), 0);
        pane_write_share(&pen, "", weight_percent(line->weight, profile->weight));
        pen_format(&pen, line->same_bytes ? LOOK_WARNING : LOOK_BAD, "  %-7s",
                   line->same_bytes ? "true" : "false");
        pen_format(&pen, LOOK_PLAIN, "  %7zu  ", line->threads);
        pen_write_marked(&pen, LOOK_PROGRAM, buffer_text(&fields));
        buffer_free(&fields);
    }
}

static void draw_item(Pen pen, const ProfileBrowser *browser, size_t row) {
    const HotData *item = &browser->profile->data.items[row];
    const Profile *profile = browser->profile;
    const DataProfile *data = &profile->data;
    pane_write_share(&pen, "", weight_percent(item->weight, profile->weight));
    pane_write_wait(&pen, profile, item->waited, profile->weight);
    pen_format(&pen, LOOK_PLAIN, " %6s", data_size_text(item->reach).text);
    pen_format(&pen, data->caches[1] && item->reach > data->caches[1] ? LOOK_WARNING : LOOK_PLAIN,
               " %4s", data_cache_name(data, item));
    pen_format(&pen, LOOK_PLAIN, " %6s  %-9s  ", data_size_text(item->extent).text,
               data_kind_name(item->kind));
    Buffer name = {0};
    data_add_name(data, item, &name);
    pen_write_marked(&pen,
                     stack_name_matches(item->name, buffer_text(&browser->search))
                         ? LOOK_FLAME_MATCH
                         : LOOK_PROGRAM,
                     buffer_text(&name));
    buffer_free(&name);
}

static void draw_users(Ui *ui, const HotData *item, Rect area) {
    Pen pen = chrome_title(ui, &area);
    pen_write(&pen, LOOK_TITLE, " OF IT  FUNCTIONS THAT USE ");
    pen_write_marked(&pen, LOOK_TITLE, item->name);
    for (int i = 0; i < area.height && (size_t)i < item->user_count; i++) {
        pen = canvas_pen(&ui->canvas, area, i);
        pane_write_share(&pen, "", weight_percent(item->users[i].weight, item->weight));
        pen_take(&pen, 2);
        pane_write_name(pen, item->users[i].function, "");
    }
}

static const char *name_at(const ProfileBrowser *browser, size_t row) {
    return browser->profile->data.items[row].name;
}

static const PaneRows rows = {draw_item, name_at};

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    const Profile *profile = browser->profile;
    const DataProfile *data = &profile->data;
    Buffer *words = &browser->hint;
    buffer_truncate(words, 0);
    data_add_sentence(profile, words);
    heading_draw_text(ui, &area, LOOK_STRONG, words->data,
                      clamp(area.height / 4, 1, SENTENCE_LINES));
    if (!data->count)
        return "";
    draw_shared_lines(ui, profile, &area);
    List *list = &browser->data;
    list->cursor = selected_row(browser);
    if (area.height >= HEIGHT_FOR_USERS)
        draw_users(ui, &data->items[list->cursor],
                   rect_take_bottom(&area, 1 + clamp(area.height / 4, USERS_SHOWN, area.height)));
    Pen title = chrome_title(ui, &area);
    pen_format(&title, LOOK_TITLE, " SHARE%s ~REACH FITS   SIZE  KIND       DATA",
               weight_wait_title(profile));
    pane_rows_draw(ui, &rows, browser, list, data->count, area);
    buffer_truncate(words, 0);
    data_add_footnote(profile, words);
    return words->data;
}

static void take_input(ProfileBrowser *browser, Input input) {
    const DataProfile *data = &browser->profile->data;
    if (!data->count)
        return;
    List *list = &browser->data;
    list->cursor = selected_row(browser);
    const HotData *item = &data->items[list->cursor];
    const bool picks = input.code == INPUT_PICK_ITEM && input.index < data->count;
    if (input.code == INPUT_ENTER || input.code == 'a' || (picks && input.index == list->cursor))
        code_pane_open(browser, item->user_count ? item->users->function : NULL);
    else if (picks)
        select_row(browser, input.index);
    else if (list_move(list, data->count, input))
        select_row(browser, list->cursor);
}

static bool seek_data(ProfileBrowser *browser, Seek seek) {
    const size_t count = browser->profile->data.count;
    const size_t row = pane_rows_find(&rows, browser, count, selected_row(browser), seek);
    if (row < count)
        select_row(browser, row);
    return row < count;
}

const ProfilePane data_pane = {"Data", "Code", draw, take_input, seek_data, NULL};
