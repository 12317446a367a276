#include "ui/profile/session.h"

#include "base/clock.h"
#include "engine/profiler.h"
#include "ui/profile/panes.h"
#include "ui/profile/past_target.h"
#include "ui/profile/saving.h"

#include <stdlib.h>
#include <string.h>

static const double redraw_seconds = 0.5;
static const double build_seconds = 0.25; /* A profile is asked for this long before. */

static bool start_live(Ui *ui, const ProfileTarget *target, const Event *event, bool off_cpu) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    SamplingRequest request = {.selection = target_selection(target, snapshot),
                               .one_thread = target->thread != 0,
                               .event = *event,
                               .call_graph = CALL_GRAPH_AUTO,
                               .off_cpu = off_cpu,
                               .accesses = true,
                               .listings = true};
    /* Cycles stand for time unless they were typed, so it is no news that cpu-clock replaces them.
     */
    if (event->notes & NOTES_MISSING &&
        strcmp(event->name, engine_events(ui->engine)->items[EVENT_CYCLES].name) == 0)
        request.event = (Event){0};
    /* A later member of a group inherits no events, so it is picked from the whole machine's. */
    const bool narrows = target->group_by && !target->selection.by_user && !off_cpu;
    if (narrows)
        request.selection.pid_count = 0;
    Error error = {"it has ended"};
    const bool started = (narrows || !target_has_ended(target, snapshot)) &&
                         profiler_start(ui->engine, &request, NULL, &error);
    free(request.selection.pids);
    if (!started)
        ui_say(ui, LOOK_BAD, "No hot spots: %s.", error.message);
    if (started && narrows) {
        SampleQuery query = target_query(target, engine_plan(ui->engine));
        profiler_narrow(ui->engine, &query);
        sample_query_free(&query);
    }
    return started;
}

bool session_start(Ui *ui, const ProfileTarget *target, const Event *event, SamplingMode mode,
                   RangeBar *range) {
    if (engine_plan(ui->engine)->group_by == GROUP_BY_CPU && !target->machine) {
        ui_say(ui, LOOK_WARNING, "A CPU has no profile of its own. W profiles the whole machine.");
        return false;
    }
    profiler_want_detail(ui->engine,
                         (ProfileDetail){.times = true, .interpreter = mode.interpreter});
    if (range->is_past)
        return past_target_start(ui, target, &range->focus);
    *range = (RangeBar){.focus.threads.folds_idle = mode.off_cpu};
    if (!start_live(ui, target, event, mode.off_cpu))
        return false;
    if (mode.off_cpu)
        profiler_focus(ui->engine, range->focus);
    return true;
}

bool session_shows_changes(const ProfileView *view) {
    return view->comparison.on && panes_shown(&view->browser) == &flames_pane;
}

ProfileBrowser *session_browser(ProfileView *view) {
    return session_shows_changes(view) ? &view->comparison.flames : &view->browser;
}

/* The time that the shown profile covers. */
static double shown_seconds(const ProfileView *view) {
    const ProfileFocus *focus = &view->browser.profile->timeline.focus;
    if (period_length(focus->range) > 0)
        return period_length(focus->range);
    return view->range.is_past ? period_length(focus->window) : view->taken_at - view->started_at;
}

void session_compare(ProfileView *view) {
    if (view->comparison.on)
        comparison_show(&view->comparison, view->browser.profile, shown_seconds(view));
}

static void advance(Ui *ui, ProfileView *view) {
    browser_advance(&view->browser, ui->engine);
    view->taken_at = clock_steady();
    session_compare(view);
}

void session_show_new(Ui *ui, ProfileView *view, SamplingMode mode) {
    /* Off the CPU the flame graph comes first, since it keeps the threads apart. */
    const ProfileTab tab = mode.off_cpu && !view->mode.off_cpu ? TAB_FLAMES : view->browser.tab;
    browser_free(&view->browser);
    if (mode.off_cpu != view->mode.off_cpu || mode.machine != view->mode.machine ||
        mode.interpreter != view->mode.interpreter)
        comparison_end(&view->comparison);
    view->started_at = clock_steady();
    view->mode = mode;
    view->paused = false;
    view->browser = (ProfileBrowser){.tab = tab == TAB_CALLS ? TAB_FUNCTIONS : tab,
                                     .columns = ui->canvas.width};
    advance(ui, view);
    ui_apply(ui);
}

bool session_restart(Ui *ui, ProfileView *view, SamplingMode mode, RangeBar range) {
    if (!saving_finish(ui, view) ||
        !session_start(ui, profile_view_target(view, mode), &view->event, mode, &range))
        return false;
    view->range = range;
    session_show_new(ui, view, mode);
    return true;
}

void session_set_range(Ui *ui, ProfileView *view, RangeBar range) {
    if (!saving_finish(ui, view))
        return;
    view->range = range;
    view->paused = false;
    profiler_focus(ui->engine, range.focus);
    advance(ui, view);
}

void session_toggle_baseline(Ui *ui, ProfileView *view) {
    const Profile *profile = view->browser.profile;
    const ProfileFocus *focus = &profile->timeline.focus;
    if (!saving_finish(ui, view))
        return;
    if (view->comparison.on) {
        comparison_end(&view->comparison);
        return;
    }
    const Period period = period_length(focus->range) > 0 ? focus->range : focus->window;
    comparison_begin(&view->comparison, profile, shown_seconds(view),
                     range_bar_describe(&view->range, &profile->timeline, period));
    session_compare(view);
    view->browser.tab = TAB_FLAMES;
    ui_say(ui, LOOK_PLAIN, "This is the baseline. Select another range%s.",
           view->range.is_past ? "" : ", or start again with R");
}

bool session_update(Ui *ui, View *base) {
    ProfileView *view = (ProfileView *)base;
    profiler_poll(ui->engine);
    if (view->saving) {
        const bool done = ui->saver->is_done(view->saving);
        if (done)
            saving_finish(ui, view);
        return done;
    }
    const double now = clock_steady();
    const ProfileFocus *shown = &view->browser.profile->timeline.focus;
    const bool lags = shown->range.first != view->range.focus.range.first ||
                      shown->range.last != view->range.focus.range.last ||
                      shown->threads.thread != view->range.focus.threads.thread ||
                      shown->threads.folds_idle != view->range.focus.threads.folds_idle;
    const double due =
        view->browser.profile->weight && !lags ? view->taken_at + redraw_seconds : now;
    if (!view->paused && now >= due - build_seconds)
        profiler_ask(ui->engine);
    if (view->paused || now < due)
        return false;
    ProfileBrowser *browser = &view->browser;
    const bool had_match = browser->matched > 0;
    advance(ui, view);
    /* A search that found nothing may have been typed before its function was sampled. */
    if (browser->matched && !had_match)
        ui->prompt.failed = !panes_shown(browser)->seek(browser, SEEK_HERE);
    return true;
}
