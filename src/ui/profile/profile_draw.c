#include "ui/profile/profile_draw.h"

#include "engine/profiler.h"
#include "ui/profile/heading.h"
#include "ui/profile/panes.h"
#include "ui/profile/session.h"
#include "ui/widgets/chrome.h"

enum { RANGE_BAR_ROOM = 10 }; /* The timeline is left out of an area with fewer lines. */

static bool needs_accesses(const ProfileBrowser *browser) {
    return panes_shown(browser) == &code_pane || panes_shown(browser) == &data_pane;
}

static void set_bar(ProfileView *view) {
    const ProfileBrowser *browser = &view->browser;
    BarItem *item = view->bar;
    *item++ = (BarItem){"Tab", "View", INPUT_TAB};
    const bool has_rows = browser->profile->function_count > 0;
    if (has_rows)
        *item++ = (BarItem){"Enter", panes_shown(browser)->enter_label, INPUT_ENTER};
    *item++ = (BarItem){"F1", "Help", INPUT_F(1)};
    *item++ = (BarItem){"F3", "Search", INPUT_F(3)};
    if (has_rows && panes_shown(browser) == &functions_pane)
        *item++ = (BarItem){"F6", "SortBy", INPUT_F(6)};
    if (view->range.is_past)
        *item++ = (BarItem){"B", view->comparison.on ? "Values" : "Compare", 'B'};
    else
        *item++ = (BarItem){"b", view->mode.off_cpu ? "On-CPU" : "Off-CPU", 'b'};
    if (!view->target.machine)
        *item++ = (BarItem){"W", view->mode.machine ? "Chosen" : "All", 'W'};
    *item++ = (BarItem){"s", "Save", 's'};
    *item++ = (BarItem){"Esc",
                        panes_shown(browser) == &code_pane            ? "Back"
                        : browser->tab == TAB_FLAMES && browser->zoom ? "Unzoom"
                                                                      : "Done",
                        INPUT_ESCAPE};
    *item = (BarItem){0};
}

static void draw_tabs(const Ui *ui, Pen *pen, const ProfileView *view) {
    const char *names[PROFILE_TAB_COUNT];
    for (size_t i = 0; i < PROFILE_TAB_COUNT; i++)
        names[i] = panes_at_tab(view->browser.profile, (ProfileTab)i)->name;
    chrome_draw_tabs(pen, names, PROFILE_TAB_COUNT, view->browser.tab);
    pen_write(pen, LOOK_WARNING, view->paused ? "  PAUSED" : "");
    if (profiler_progress(ui->engine) < 1)
        pen_format(pen, LOOK_WARNING, "  READING %.0f%%", 100 * profiler_progress(ui->engine));
}

void profile_draw(Ui *ui, View *base, Rect area) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = &view->browser;
    const Profile *profile = browser->profile;
    const ProfileTarget *target = profile_view_target(view, view->mode);
    heading_draw_subject(canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0), profile,
                         target->name);
    heading_draw_notices(ui, profile,
                         area.height / (panes_shown(browser) == &functions_pane ? 6 : 10), &area);
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, area.height > 3), 0);
    draw_tabs(ui, &pen, view);
    heading_draw_sums(pen, browser);
    heading_draw_threads(ui, profile, &area);
    browser->columns = area.width;
    const bool has_range = !view->range.is_past && period_length(view->range.focus.range) > 0;
    if (area.height >= RANGE_BAR_ROOM)
        range_bar_draw(ui, &view->range, &profile->timeline,
                       rect_take_bottom(&area, RANGE_BAR_HEIGHT));
    if (session_shows_changes(view))
        comparison_draw_heading(canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0),
                                &view->comparison);
    if (session_shows_changes(view) && view->comparison.tree.layout.weight)
        base->hint = flames_pane.draw(ui, &view->comparison.flames, area);
    else if (has_range && needs_accesses(browser))
        base->hint = "Data and code are known only for the whole profile. = selects that.";
    else if (profile->function_count)
        base->hint = panes_shown(browser)->draw(ui, browser, area);
    else if (view->range.is_past || has_range)
        base->hint = "No samples at this time. ] doubles the range, and = shows all.";
    else if (profile->off_cpu)
        base->hint = "No samples yet. They come only while a thread is off its CPU.";
    else
        base->hint = "No samples yet. They come only while it runs; b shows where it blocks.";
    if (!view->range.is_past && !target->group_by && !target->selection.descendants &&
        target_has_ended(target, engine_snapshot(ui->engine)))
        base->hint = target->count == 1 ? "The process has ended." : "The processes have ended.";
    if (ui->command_ended)
        base->hint = "The command has ended. Esc leaves this profile, and gives its totals.";
    set_bar(view);
}
