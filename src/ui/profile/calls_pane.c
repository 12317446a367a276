/* The selected function's callers, what it calls, and its hottest source lines. */
#include "base/text.h"
#include "table/profile/stack_search.h"
#include "table/profile/weight.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"
#include "ui/widgets/chrome.h"

static const struct {
    const char *title, *none;
} parts[PART_COUNT] = {
    [PART_CALLERS] = {"CALLED BY", "nothing: it is an outermost frame"},
    [PART_CALLEES] = {"CALLS", "nothing that was sampled"},
    [PART_LINES] = {"SOURCE LINES, WITH THEIR CALLS", "none known: they need debug information"},
};

static size_t link_count(const ProfileBrowser *browser) {
    return browser->calls.count + browser->part_counts[PART_LINES];
}

/* NULL for a source line. */
static const HotFunction *linked_function(const ProfileBrowser *browser, size_t link) {
    if (link >= browser->calls.count)
        return NULL;
    const CallEdge *call = &browser->calls.items[link];
    return link < browser->part_counts[PART_CALLERS] ? call->caller : call->callee;
}

static const HotLine *linked_line(const ProfileBrowser *browser, size_t link) {
    return &browser->related->lines[link - browser->calls.count];
}

static void draw_link(Pen pen, const ProfileBrowser *browser, size_t link) {
    const HotFunction *function = linked_function(browser, link);
    const uint64_t weight =
        function ? browser->calls.items[link].weight : linked_line(browser, link)->total;
    pen_format(&pen, LOOK_STRONG, "%5.1f%% ", weight_percent(weight, browser->related->total));
    pen_format(&pen, LOOK_PLAIN, " %5.1f%%  ", weight_percent(weight, browser->profile->weight));
    if (!function) {
        pen_write_marked(&pen, LOOK_PLAIN, text_base_name(linked_line(browser, link)->source));
        return;
    }
    pane_write_name(pen_take(&pen, pen_room(&pen) * 7 / 10), function,
                    buffer_text(&browser->search));
    pen_take(&pen, 1);
    pen_write_marked(&pen, LOOK_PLAIN, text_base_name(function->object));
}

static void draw_part(Ui *ui, ProfileBrowser *browser, CallPart part, size_t first, Rect area) {
    const size_t count = browser->part_counts[part];
    const size_t cursor = browser->links.cursor;
    List *list = &browser->parts[part];
    Pen title = chrome_title(ui, &area);
    pen_format(&title, LOOK_TITLE, " OF IT  OF ALL  %s", parts[part].title);
    list->cursor = cursor < first ? 0 : cursor < first + count ? cursor - first : list->top;
    const int shown = list_fit_cursor(list, count, area.height);
    if (list->top + (size_t)shown < count)
        pen_write_right(&title, LOOK_TITLE, "(more) ");
    Pen pen = canvas_pen(&ui->canvas, area, 0);
    if (!count)
        pen_format(&pen, LOOK_DIM, "%16s%s", "", parts[part].none);
    for (int line = 0; line < shown; line++) {
        const size_t link = first + list->top + (size_t)line;
        pen = canvas_pen(&ui->canvas, area, line);
        canvas_add_zone(&ui->canvas, pen_rect(&pen),
                        (Input){.code = INPUT_PICK_ITEM, .index = (uint32_t)link});
        draw_link(pen, browser, link);
        if (link == cursor)
            pen_tint(&pen, LOOK_SELECTED);
    }
}

/* Each part takes a line in turn, for as long as it has use for one. */
static void share_lines(const ProfileBrowser *browser, int lines, int heights[PART_COUNT]) {
    for (int round = 0; round < lines; round++)
        for (CallPart part = 0; part < PART_COUNT; part++)
            if (heights[PART_CALLERS] + heights[PART_CALLEES] + heights[PART_LINES] < lines &&
                (round < 2 || (size_t)round <= browser->part_counts[part]))
                heights[part]++;
}

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    browser_relate(browser);
    const HotFunction *function = browser->chosen = browser->related;
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0);
    pen_format(&pen, LOOK_STRONG, "%5.1f%%", function->total_percent);
    pen_write(&pen, LOOK_LABEL, " total, ");
    pen_format(&pen, LOOK_STRONG, "%.1f%%", function->percent);
    pen_write(&pen, LOOK_LABEL, " own: ");
    pane_write_name(pen, function, "");
    list_fit(&browser->links, link_count(browser), area.height / PART_COUNT);
    int heights[PART_COUNT] = {0};
    share_lines(browser, area.height, heights);
    size_t first = 0;
    for (CallPart part = 0; part < PART_COUNT; first += browser->part_counts[part++])
        draw_part(ui, browser, part, first, rect_take_top(&area, heights[part]));
    const size_t cursor = browser->links.cursor;
    if (cursor >= browser->calls.count && cursor < link_count(browser))
        return linked_line(browser, cursor)->source;
    return "Enter goes to the selected function, and Backspace comes back.";
}

static void go_to(ProfileBrowser *browser, const HotFunction *function) {
    browser->chosen = function ? function : browser->chosen;
    browser->links.cursor = 0;
}

static void follow_link(ProfileBrowser *browser) {
    const HotFunction *function = linked_function(browser, browser->links.cursor);
    if (!function || function == browser->related)
        return;
    if (browser->trail_length == TRAIL_MAX)
        memmove(browser->trail, browser->trail + 1,
                --browser->trail_length * sizeof *browser->trail);
    browser->trail[browser->trail_length++] = browser->related->id;
    go_to(browser, function);
}

static void take_input(ProfileBrowser *browser, Input input) {
    browser_relate(browser);
    const bool picks = input.code == INPUT_PICK_ITEM;
    const bool goes_back = input.code == INPUT_BACKSPACE || input.code == INPUT_LEFT;
    if (input.code == INPUT_ENTER || input.code == INPUT_RIGHT ||
        (picks && input.index == browser->links.cursor))
        follow_link(browser);
    else if (picks)
        browser->links.cursor = input.index;
    else if (goes_back && browser->trail_length)
        go_to(browser, stack_function(browser->profile, browser->trail[--browser->trail_length]));
    else if (goes_back)
        browser->tab = TAB_FUNCTIONS;
    else
        list_move(&browser->links, link_count(browser), input);
}

static void enter(ProfileBrowser *browser) {
    browser->trail_length = 0;
    go_to(browser, browser_function(browser));
}

const ProfilePane calls_pane = {"Callers", "Go to", draw, take_input, functions_seek, enter};
