/* Every function, with its own share and its total. */
#include "base/text.h"
#include "table/profile/data_words.h"
#include "table/profile/weight.h"
#include "ui/profile/pane_rows.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"
#include "ui/widgets/chrome.h"

#include <inttypes.h>

enum { OWN_WIDTH = 7, SAMPLES_WIDTH = 9, TOTAL_WIDTH = 7, OBJECT_WIDTH_MAX = 28 };

typedef struct {
    Pen own, samples, name, object, total, source;
} FunctionFields;

static FunctionFields split(Pen pen) {
    FunctionFields fields;
    fields.own = pen_take(&pen, OWN_WIDTH);
    fields.samples = pen_take(&pen, SAMPLES_WIDTH);
    const int room = pen_room(&pen) - TOTAL_WIDTH;
    fields.name = pen_take(&pen, room / 2);
    pen_take(&pen, 1);
    fields.object = pen_take(&pen, clamp(room / 4 - 2, 0, OBJECT_WIDTH_MAX));
    fields.total = pen_take(&pen, TOTAL_WIDTH);
    pen_take(&pen, 1);
    fields.source = pen;
    return fields;
}

static void draw_sort_title(Ui *ui, Pen pen, const char *title, bool sorted, bool total) {
    canvas_add_zone(&ui->canvas, pen_rect(&pen), (Input){.code = INPUT_PICK_TITLE, .index = total});
    pen_format(&pen, sorted ? LOOK_SORTED : LOOK_TITLE, "%s%s", title,
               !sorted              ? " "
               : ui->canvas.unicode ? "▽"
                                    : "v");
}

static void draw_titles(Ui *ui, const ProfileBrowser *browser, Rect *area) {
    FunctionFields fields = split(chrome_title(ui, area));
    draw_sort_title(ui, fields.own, browser->by_wait ? "  ~OWN" : "   OWN", !browser->by_total,
                    false);
    pen_format(&fields.samples, LOOK_TITLE, "%8s", browser->profile->off_cpu ? "TIME" : "SAMPLES");
    pen_write(&fields.name, LOOK_TITLE, "FUNCTION");
    pen_write(&fields.object, LOOK_TITLE, "OBJECT");
    draw_sort_title(ui, fields.total, browser->by_wait ? "~TOTAL" : " TOTAL", browser->by_total,
                    true);
    pen_write(&fields.source, LOOK_TITLE, "SOURCE");
}

/* The file's name gives way to the line's number. */
static void write_source(Pen pen, const char *source) {
    const char *number = strrchr(source, ':');
    if (!number || text_width(source, pen.canvas->unicode) <= pen_room(&pen)) {
        pen_write_marked(&pen, LOOK_PLAIN, source);
        return;
    }
    Pen file = pen_take(&pen, pen_room(&pen) - text_width(number, pen.canvas->unicode));
    pen_write_marked(&file, LOOK_PLAIN, source);
    pen_write_right(&pen, LOOK_PLAIN, number);
}

static void draw_function(Pen pen, const ProfileBrowser *browser, size_t row) {
    const HotFunction *function = browser->order[row];
    FunctionFields fields = split(pen);
    const uint64_t whole = browser->profile->weight;
    pane_write_share(&fields.own, "",
                     browser->by_wait ? weight_percent(function->waited, whole)
                                      : function->percent);
    if (browser->profile->off_cpu)
        pen_format(&fields.samples, LOOK_PLAIN, "%8s",
                   weight_text(function->own, browser->profile->unit).text);
    else
        pen_format(&fields.samples, LOOK_PLAIN, "%8" PRIu64, function->samples);
    pane_write_name(fields.name, function, buffer_text(&browser->search));
    pen_write_marked(&fields.object, LOOK_PLAIN, text_base_name(function->object));
    pane_write_share(&fields.total, " ",
                     browser->by_wait ? weight_percent(function->total_waited, whole)
                                      : function->total_percent);
    write_source(fields.source, text_base_name(function->source));
}

static const char *name_at(const ProfileBrowser *browser, size_t row) {
    return browser->order[row]->name;
}

static const PaneRows rows = {draw_function, name_at};

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    List *list = &browser->functions;
    draw_titles(ui, browser, &area);
    list->cursor = browser_position(browser);
    pane_rows_draw(ui, &rows, browser, list, browser->profile->function_count, area);
    if (browser->by_wait)
        return data_wait_is_partial(browser->profile)
                   ? "Estimated waits for memory. Much cannot be judged, so these are lower bounds."
                   : "Estimated waits for memory, as shares of all the time. L goes back.";
    return browser_function(browser)->object;
}

static void take_input(ProfileBrowser *browser, Input input) {
    List *list = &browser->functions;
    const size_t count = browser->profile->function_count;
    list->cursor = browser_position(browser);
    const bool picks = input.code == INPUT_PICK_ITEM && input.index < count;
    if (input.code == INPUT_ENTER || (picks && browser->chosen && input.index == list->cursor)) {
        browser->tab = TAB_CALLS;
    } else if (picks) {
        browser->chosen = browser->order[input.index];
    } else if (input.code == INPUT_F(6) || input.code == '<' || input.code == '>' ||
               input.code == INPUT_PICK_TITLE) {
        browser->by_total = input.code == INPUT_PICK_TITLE ? input.index != 0 : !browser->by_total;
        browser->chosen = NULL;
        browser_sort(browser);
    } else if (input.code == 'L' && browser->profile->data.source == ACCESSES_OF_TIME) {
        browser->by_wait = !browser->by_wait;
        browser->chosen = NULL;
        browser_sort(browser);
    } else if (list_move(list, count, input)) {
        browser->chosen = browser->order[list->cursor];
    }
}

bool functions_seek(ProfileBrowser *browser, Seek seek) {
    const size_t count = browser->profile->function_count;
    const size_t row = pane_rows_find(&rows, browser, count, browser_position(browser), seek);
    if (row < count)
        browser->chosen = browser->order[row];
    return row < count;
}

const ProfilePane functions_pane = {"Functions", "Callers", draw, take_input, functions_seek, NULL};
