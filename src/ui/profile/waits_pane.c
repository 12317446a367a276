/* What threads waited for: a sentence, a row for each object, and the stacks that waited for the
 * selected one and that released it. */
#include "table/profile/stack_search.h"
#include "table/profile/wait_words.h"
#include "table/profile/weight.h"
#include "ui/profile/heading.h"
#include "ui/profile/pane_rows.h"
#include "ui/profile/pane_text.h"
#include "ui/profile/panes.h"
#include "ui/widgets/chrome.h"

enum { SENTENCE_LINES = 2, HEIGHT_FOR_STACKS = 7 };

/* Until the user has chosen, that is the lock of the sentence. */
static size_t selected_row(const ProfileBrowser *browser) {
    const WaitProfile *waits = &browser->profile->waits;
    for (size_t i = 0; i < waits->count; i++)
        if (waits->items[i].id == browser->chosen_data)
            return i;
    const HotWait *lock = wait_worst_lock(browser->profile);
    return lock ? (size_t)(lock - waits->items) : 0;
}

static void select_row(ProfileBrowser *browser, size_t row) {
    browser->chosen_data = browser->profile->waits.items[row].id;
}

static void draw_stacks(Ui *ui, const WaitStacks *stacks, const char *title, Rect area) {
    Pen pen = chrome_title(ui, &area);
    pen_format(&pen, LOOK_TITLE, " OF IT  %s", title);
    if (stacks->count > (size_t)area.height)
        pen_format(&pen, LOOK_TITLE, "  (%d of %zu stacks)", area.height, stacks->count);
    if (!stacks->count)
        heading_draw_text(ui, &area, LOOK_LABEL, WAIT_NO_RELEASE, area.height);
    for (int i = 0; i < area.height && (size_t)i < stacks->count; i++) {
        Buffer words = {0};
        wait_add_stack(&stacks->items[i], &words);
        pen = canvas_pen(&ui->canvas, area, i);
        pane_write_share(&pen, "", weight_percent(stacks->items[i].weight, stacks->weight));
        pen_take(&pen, 2);
        pen_write_marked(&pen, LOOK_PROGRAM, words.data);
        buffer_free(&words);
    }
}

static void draw_wait(Pen pen, const ProfileBrowser *browser, size_t row) {
    const HotWait *wait = &browser->profile->waits.items[row];
    const Profile *profile = browser->profile;
    const uint64_t weight = wait->sides[WAIT_WAITERS].weight;
    pane_write_share(&pen, "", weight_percent(weight, profile->weight));
    pen_format(&pen, LOOK_PLAIN, " %8s  ", weight_text(weight, profile->unit).text);
    pen_format(&pen, wait->is_lock ? LOOK_WARNING : LOOK_PLAIN, "%-7s  ", wait->kind);
    Buffer name = {0};
    wait_add_name(&profile->waits, wait, &name);
    const bool matches = stack_name_matches(wait->name, buffer_text(&browser->search));
    pen_write_marked(&pen, matches ? LOOK_FLAME_MATCH : LOOK_PROGRAM, buffer_text(&name));
    buffer_free(&name);
}

static const char *name_at(const ProfileBrowser *browser, size_t row) {
    return browser->profile->waits.items[row].name;
}

static const PaneRows rows = {draw_wait, name_at};

static const char *draw(Ui *ui, ProfileBrowser *browser, Rect area) {
    const Profile *profile = browser->profile;
    const WaitProfile *waits = &profile->waits;
    if (period_length(profile->timeline.focus.range) > 0)
        return "Waits are added up only for all the time. = shows that.";
    if (!waits->count)
        return "No sleep has a known object yet.";
    buffer_truncate(&browser->hint, 0);
    wait_add_sentence(profile, &browser->hint);
    heading_draw_text(ui, &area, LOOK_STRONG, buffer_text(&browser->hint),
                      clamp(area.height / 4, 1, SENTENCE_LINES));
    List *list = &browser->data;
    list->cursor = selected_row(browser);
    const HotWait *wait = &waits->items[list->cursor];
    if (area.height >= HEIGHT_FOR_STACKS) {
        const int height = clamp(area.height / 4, 2, area.height);
        if (wait->is_lock)
            draw_stacks(ui, &wait->sides[WAIT_RELEASERS], "HELD IN",
                        rect_take_bottom(&area, height));
        draw_stacks(ui, &wait->sides[WAIT_WAITERS], "WAITED IN",
                    rect_take_bottom(&area, wait->is_lock ? height : 2 * height));
    }
    Pen title = chrome_title(ui, &area);
    pen_write(&title, LOOK_TITLE, " SHARE     TIME  KIND     WAITED FOR");
    pane_rows_draw(ui, &rows, browser, list, waits->count, area);
    return "A stack starts with its innermost function, and ends with its thread.";
}

/* Of the function that waited longest. */
static void show_callers(ProfileBrowser *browser, const HotWait *wait) {
    const Profile *profile = browser->profile;
    const char *name = wait->sides[WAIT_WAITERS].items->stack->location->name;
    for (size_t i = 0; i < profile->function_count; i++) {
        if (strcmp(profile->functions[i].name, name) == 0) {
            browser->chosen = &profile->functions[i];
            browser->tab = TAB_CALLS;
            return;
        }
    }
}

static void take_input(ProfileBrowser *browser, Input input) {
    const WaitProfile *waits = &browser->profile->waits;
    if (!waits->count)
        return;
    List *list = &browser->data;
    list->cursor = selected_row(browser);
    const bool picks = input.code == INPUT_PICK_ITEM && input.index < waits->count;
    if (input.code == INPUT_ENTER || (picks && input.index == list->cursor))
        show_callers(browser, &waits->items[list->cursor]);
    else if (picks)
        select_row(browser, input.index);
    else if (list_move(list, waits->count, input))
        select_row(browser, list->cursor);
}

static bool seek_wait(ProfileBrowser *browser, Seek seek) {
    const size_t count = browser->profile->waits.count;
    const size_t row = pane_rows_find(&rows, browser, count, selected_row(browser), seek);
    if (row < count)
        select_row(browser, row);
    return row < count;
}

const ProfilePane waits_pane = {"Waits", "Callers", draw, take_input, seek_wait, NULL};
