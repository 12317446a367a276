/* A profile of what is selected in the table: functions, callers, a flame graph and data. */
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "engine/past.h"
#include "engine/profiler.h"
#include "table/format.h"
#include "ui/actions/actions.h"
#include "ui/profile/heading.h"
#include "ui/profile/panes.h"
#include "ui/profile/past_target.h"
#include "ui/table/sentence.h"
#include "ui/widgets/chrome.h"
#include "ui/widgets/prompt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANGE_BAR_ROOM = 10 }; /* The timeline is left out of an area with fewer lines. */

static const double redraw_seconds = 0.5;
static const double build_seconds = 0.25; /* A profile is asked for this long before. */

static const ProfilePane *const panes[PROFILE_TAB_COUNT] = {[TAB_FUNCTIONS] = &functions_pane,
                                                            [TAB_CALLS] = &calls_pane,
                                                            [TAB_FLAMES] = &flames_pane,
                                                            [TAB_DATA] = &data_pane};

static const ProfilePane *pane_of(const Profile *profile, ProfileTab tab) {
    return tab == TAB_DATA && profile->off_cpu ? &waits_pane : panes[tab];
}

static const ProfilePane *shown_pane(const ProfileBrowser *browser) {
    return browser->code.annotation.function ? &code_pane : pane_of(browser->profile, browser->tab);
}

static bool needs_accesses(const ProfileBrowser *browser) {
    return shown_pane(browser) == &code_pane || shown_pane(browser) == &data_pane;
}

typedef struct {
    bool off_cpu, machine, interpreter;
} SamplingMode;

typedef struct {
    View view;
    ProfileTarget target;
    Event event;
    SamplingMode mode;
    ProfileBrowser browser;
    RangeBar range;
    ProfileComparison comparison;
    double started_at, taken_at;
    bool held;
    ProfileSaving *saving; /* Or NULL. The profile stands still meanwhile. */
    char *saving_path;
    Profile saved; /* The shown one as it is being saved, under `saved_title`. */
    Buffer saved_title;
    BarItem bar[10];
} ProfileView;

static const ProfileTarget *current_target(const ProfileTarget *selected, SamplingMode mode) {
    return mode.machine ? &target_machine : selected;
}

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

/* A live profile starts with no range. */
static bool start(Ui *ui, const ProfileTarget *target, const Event *event, SamplingMode mode,
                  RangeBar *range) {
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

static bool shows_changes(const ProfileView *view) {
    return view->comparison.on && shown_pane(&view->browser) == &flames_pane;
}

static ProfileBrowser *shown_browser(ProfileView *view) {
    return shows_changes(view) ? &view->comparison.flames : &view->browser;
}

/* The time that the shown profile covers. */
static double shown_seconds(const ProfileView *view) {
    const ProfileFocus *focus = &view->browser.profile->timeline.focus;
    if (period_length(focus->range) > 0)
        return period_length(focus->range);
    return view->range.is_past ? period_length(focus->window) : view->taken_at - view->started_at;
}

static void compare(ProfileView *view) {
    if (view->comparison.on)
        comparison_show(&view->comparison, view->browser.profile, shown_seconds(view));
}

static void advance(Ui *ui, ProfileView *view) {
    browser_advance(&view->browser, ui->engine);
    view->taken_at = clock_steady();
    compare(view);
}

/* Waits for the file that is being written, if any. Returns false if that has failed, which is told
 * on leaving too, since there may be no other frame. */
static bool finish_saving(Ui *ui, ProfileView *view) {
    if (!view->saving)
        return true;
    Error error;
    const bool saved = ui->saver->end(view->saving, &error);
    view->saving = NULL;
    if (saved) {
        ui_say(ui, LOOK_GOOD, "Saved %s.", view->saving_path);
    } else {
        ui_say(ui, LOOK_BAD, "Not saved: %s.", error.message);
        string_list_add(ui->warnings, error.message);
    }
    return saved;
}

/* Off the CPU the flame graph comes first, since it keeps the threads apart. */
static void show_new_profile(Ui *ui, ProfileView *view, SamplingMode mode) {
    const ProfileTab tab = mode.off_cpu && !view->mode.off_cpu ? TAB_FLAMES : view->browser.tab;
    browser_free(&view->browser);
    if (mode.off_cpu != view->mode.off_cpu || mode.machine != view->mode.machine ||
        mode.interpreter != view->mode.interpreter)
        comparison_end(&view->comparison);
    view->started_at = clock_steady();
    view->mode = mode;
    view->held = false;
    view->browser = (ProfileBrowser){.tab = tab == TAB_CALLS ? TAB_FUNCTIONS : tab,
                                     .columns = ui->canvas.width};
    advance(ui, view);
    ui_apply(ui);
}

/* What has been sampled stays if it could not be saved, or the new sampling cannot start. */
static bool restart(Ui *ui, ProfileView *view, SamplingMode mode, RangeBar range) {
    if (!finish_saving(ui, view) ||
        !start(ui, current_target(&view->target, mode), &view->event, mode, &range))
        return false;
    view->range = range;
    show_new_profile(ui, view, mode);
    return true;
}

static void react_to_event(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    ProfileView *view = (ProfileView *)ui->view;
    if (event != PROMPT_DONE || !ui->prompt.text.length)
        return;
    const Event before = view->event;
    Error error;
    const bool parsed = engine_parse_event(ui->engine, ui->prompt.text.data, &view->event, &error);
    if (!parsed)
        ui_say(ui, LOOK_BAD, "%s.", error.message);
    const SamplingMode on_cpu = {false, view->mode.machine, view->mode.interpreter};
    if (parsed && restart(ui, view, on_cpu, view->range))
        comparison_end(&view->comparison);
    else
        view->event = before;
}

/* The ID of the thread after the chosen one; 0 after the last. */
static uint32_t next_thread(const WaitProfile *waits, uint32_t chosen) {
    size_t next = 0;
    for (size_t i = 0; i < waits->thread_count; i++)
        if (waits->threads[i].id == chosen)
            next = i + 1;
    return next < waits->thread_count ? waits->threads[next].id : 0;
}

static bool choose_threads(const Profile *profile, Input input, ThreadChoice *choice) {
    if (!profile->off_cpu || (input.code != 't' && input.code != 'T' && input.code != 'I'))
        return false;
    if (input.code == 'I')
        choice->folds_idle = !choice->folds_idle;
    else
        choice->thread = input.code == 't' ? next_thread(&profile->waits, choice->thread) : 0;
    return true;
}

/* Returns false for an input that leaves the focus alone. A new window of the past is read anew. */
static bool change_range(Ui *ui, ProfileView *view, Input input) {
    RangeBar range = view->range;
    ThreadChoice threads = range.focus.threads;
    if (!choose_threads(view->browser.profile, input, &threads) &&
        !range_bar_input(&range, &view->browser.profile->timeline, input))
        return false;
    range.focus.threads = threads;
    if (range.is_past && (input.code == 'z' || input.code == 'o')) {
        restart(ui, view, view->mode, range);
    } else if (finish_saving(ui, view)) {
        view->range = range;
        view->held = false;
        profiler_focus(ui->engine, range.focus);
        advance(ui, view);
    }
    return true;
}

static void toggle_baseline(Ui *ui, ProfileView *view) {
    const Profile *profile = view->browser.profile;
    const ProfileFocus *focus = &profile->timeline.focus;
    if (!finish_saving(ui, view))
        return;
    if (view->comparison.on) {
        comparison_end(&view->comparison);
        return;
    }
    const Period period = period_length(focus->range) > 0 ? focus->range : focus->window;
    comparison_begin(&view->comparison, profile, shown_seconds(view),
                     range_bar_describe(&view->range, &profile->timeline, period));
    compare(view);
    view->browser.tab = TAB_FLAMES;
    ui_say(ui, LOOK_PLAIN, "This is the baseline. Select another range%s.",
           view->range.is_past ? "" : ", or start again with R");
}

static void set_bar(ProfileView *view) {
    const ProfileBrowser *browser = &view->browser;
    BarItem *item = view->bar;
    *item++ = (BarItem){"Tab", "View", INPUT_TAB};
    *item++ = (BarItem){"Enter", shown_pane(browser)->enter_label, INPUT_ENTER};
    *item++ = (BarItem){"F1", "Help", INPUT_F(1)};
    *item++ = (BarItem){"F3", "Search", INPUT_F(3)};
    if (shown_pane(browser) == &functions_pane)
        *item++ = (BarItem){"F6", "SortBy", INPUT_F(6)};
    if (view->range.is_past)
        *item++ = (BarItem){"B", view->comparison.on ? "Alone" : "Compare", 'B'};
    else
        *item++ = (BarItem){"b", view->mode.off_cpu ? "On-CPU" : "Off-CPU", 'b'};
    if (!view->target.machine)
        *item++ = (BarItem){"W", view->mode.machine ? "Chosen" : "All", 'W'};
    *item++ = (BarItem){"s", "Save", 's'};
    *item++ = (BarItem){"Esc",
                        shown_pane(browser) == &code_pane             ? "Back"
                        : browser->tab == TAB_FLAMES && browser->zoom ? "Unzoom"
                                                                      : "Done",
                        INPUT_ESCAPE};
    *item = (BarItem){0};
}

static void draw_tabs(const Ui *ui, Pen *pen, const ProfileView *view) {
    const char *names[PROFILE_TAB_COUNT];
    for (size_t i = 0; i < PROFILE_TAB_COUNT; i++)
        names[i] = pane_of(view->browser.profile, (ProfileTab)i)->name;
    chrome_draw_tabs(pen, names, PROFILE_TAB_COUNT, view->browser.tab);
    pen_write(pen, LOOK_WARNING, view->held ? "  PAUSED" : "");
    if (profiler_progress(ui->engine) < 1)
        pen_format(pen, LOOK_WARNING, "  READING %.0f%%", 100 * profiler_progress(ui->engine));
}

static void draw(Ui *ui, View *base, Rect area) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = &view->browser;
    const Profile *profile = browser->profile;
    const ProfileTarget *target = current_target(&view->target, view->mode);
    heading_draw_subject(canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0), profile,
                         target->name);
    heading_draw_notices(ui, profile,
                         area.height / (shown_pane(browser) == &functions_pane ? 6 : 10), &area);
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, area.height > 3), 0);
    draw_tabs(ui, &pen, view);
    heading_draw_sums(pen, browser);
    heading_draw_threads(ui, profile, &area);
    browser->columns = area.width;
    const bool has_range = !view->range.is_past && period_length(view->range.focus.range) > 0;
    if (area.height >= RANGE_BAR_ROOM)
        range_bar_draw(ui, &view->range, &profile->timeline,
                       rect_take_bottom(&area, RANGE_BAR_HEIGHT));
    if (shows_changes(view))
        comparison_draw_heading(canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0),
                                &view->comparison);
    if (shows_changes(view) && view->comparison.tree.layout.weight)
        base->hint = flames_pane.draw(ui, &view->comparison.flames, area);
    else if (has_range && needs_accesses(browser))
        base->hint = "Data and code are known only for the whole profile. = selects that.";
    else if (profile->function_count)
        base->hint = shown_pane(browser)->draw(ui, browser, area);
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

static void react_to_search(Ui *ui, PromptEvent event, Input input) {
    ProfileBrowser *browser = shown_browser((ProfileView *)ui->view);
    Seek seek = SEEK_HERE;
    if (event == PROMPT_OTHER_KEY && input.code != INPUT_F(3) && input.code != INPUT_F(15))
        return;
    if (event == PROMPT_OTHER_KEY)
        seek = input.code == INPUT_F(3) ? SEEK_NEXT : SEEK_PREVIOUS;
    buffer_truncate(&browser->search, 0);
    buffer_add(&browser->search, event == PROMPT_CANCELLED ? "" : buffer_text(&ui->prompt.text));
    if (event != PROMPT_OTHER_KEY)
        browser_match(browser);
    if (event != PROMPT_DONE)
        ui->prompt.failed = browser->search.length && !(browser->profile->node_count > 1 &&
                                                        shown_pane(browser)->seek(browser, seek));
}

/* A picture is looked at later and elsewhere, so its title gets the program's name and the time. */
static const Profile *titled_for_saving(ProfileView *view) {
    const ProfileFocus *focus = &view->range.focus;
    const Period past = period_length(focus->range) > 0 ? focus->range : focus->window;
    const ProfileTarget *target = current_target(&view->target, view->mode);
    view->saved = *view->browser.profile;
    if (!text_ends_with(view->saving_path, ".svg"))
        return &view->saved;
    buffer_truncate(&view->saved_title, 0);
    buffer_format(&view->saved_title, "%s at %s",
                  target->machine ? "the whole machine" : target->name,
                  format_date_and_time(view->range.is_past ? past.last : clock_calendar()).text);
    view->saved.target = view->saved_title.data;
    return &view->saved;
}

static void react_to_name(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    ProfileView *view = (ProfileView *)ui->view;
    if (event != PROMPT_DONE || !ui->prompt.text.length)
        return;
    Error error;
    if (!finish_saving(ui, view))
        return;
    alloc_assign(&view->saving_path, ui->prompt.text.data);
    view->saving = ui->saver->begin(titled_for_saving(view),
                                    view->comparison.on ? &view->comparison.diff : NULL,
                                    view->saving_path, &error);
    if (view->saving) {
        ui_say(ui, LOOK_PLAIN, "Saving %s...", view->saving_path);
    } else {
        ui_say(ui, LOOK_BAD, "Not saved: %s.", error.message);
        prompt_open(ui, "Save as", view->saving_path, prompt_plain_bar, react_to_name);
    }
}

static void ask_for_name(Ui *ui, const Profile *profile) {
    char name[48] = "pmutop.svg";
    if (profile->pid)
        snprintf(name, sizeof name, "pmutop-%d.svg", profile->pid);
    prompt_open(ui, "Save as", name, prompt_plain_bar, react_to_name);
    ui->prompt.offered = true;
    ui_say(ui, LOOK_PLAIN, "A name that ends in .svg gives a flame graph, and .folded the stacks.");
}

static void move(ProfileView *view, Input input) {
    ProfileBrowser *browser = &view->browser;
    const ProfileTab before = browser->tab;
    if (input.code == INPUT_TAB || input.code == INPUT_BACK_TAB)
        browser->tab =
            (before + (input.code == INPUT_TAB ? 1 : PROFILE_TAB_COUNT - 1)) % PROFILE_TAB_COUNT;
    else if (input.code == INPUT_PICK_TAB)
        browser->tab = input.index % PROFILE_TAB_COUNT;
    else if (input.code >= '1' && input.code < '1' + PROFILE_TAB_COUNT)
        browser->tab = input.code - '1';
    else if (shows_changes(view))
        flames_pane.input(&view->comparison.flames, input);
    else if (input.code == 'a' && shown_pane(browser) != &code_pane && before != TAB_DATA)
        code_pane_open(browser, before == TAB_FLAMES
                                    ? browser->profile->nodes[browser->frame].function
                                    : browser_function(browser));
    else if (browser->profile->function_count)
        shown_pane(browser)->input(browser, input);
    if (browser->tab != before)
        annotation_free(&browser->code.annotation);
    if (browser->tab != before && shown_pane(browser)->enter && browser->profile->function_count)
        shown_pane(browser)->enter(browser);
}

/* The keys that act on the profile as a whole. Returns false for any other. */
static bool take_letter(Ui *ui, ProfileView *view, Input input) {
    const SamplingMode mode = view->mode;
    if (view->range.is_past && (input.code == 'b' || input.code == 'e')) {
        ui_say(ui, LOOK_WARNING, "The past has only the samples that were taken then.");
    } else if (input.code == 'e') {
        prompt_open(ui, "Event (cycles, page-faults)", "", prompt_plain_bar, react_to_event);
    } else if (input.code == 'B') {
        toggle_baseline(ui, view);
    } else if (input.code == 'b') {
        restart(ui, view, (SamplingMode){!mode.off_cpu, mode.machine, mode.interpreter},
                view->range);
    } else if (input.code == 'W' && !view->target.machine) {
        restart(ui, view, (SamplingMode){mode.off_cpu, !mode.machine, mode.interpreter},
                view->range);
    } else if (input.code == 'i') {
        if (restart(ui, view, (SamplingMode){mode.off_cpu, mode.machine, !mode.interpreter},
                    view->range))
            ui_say(ui, LOOK_PLAIN, "The Python interpreter's own frames are %s.",
                   mode.interpreter ? "hidden" : "shown");
    } else if (input.code == 'R') {
        restart(ui, view, mode, view->range);
    } else if (input.code == 'Z') {
        view->held = !view->held;
    } else if (input.code == 's') {
        ask_for_name(ui, view->browser.profile);
    } else {
        return false;
    }
    return true;
}

static void take_input(Ui *ui, View *base, Input input) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = shown_browser(view);
    if (input.code == INPUT_F(3) || input.code == '/') {
        prompt_open(ui, "Search", buffer_text(&browser->search), prompt_search_bar,
                    react_to_search);
        ui->prompt.offered = true;
        if (input.code == INPUT_F(3) && browser->search.length)
            react_to_search(ui, PROMPT_OTHER_KEY, input);
    } else if (input.arrival == ARRIVAL_BURST && input.code >= 'A' && input.code <= 'z') {
        ui_refuse_paste(ui);
    } else if (input.code == INPUT_ESCAPE && shown_pane(browser) == &code_pane) {
        annotation_free(&browser->code.annotation);
    } else if (input.code == INPUT_ESCAPE && browser->tab == TAB_FLAMES && browser->zoom) {
        browser->zoom = 0;
    } else if (input_leaves(input) || input.code == 'f') {
        if (finish_saving(ui, view))
            ui_close(ui);
    } else if (input.code == INPUT_F(1) || input.code == 'h' || input.code == '?') {
        heading_open_help(ui, view->browser.profile);
    } else if (!take_letter(ui, view, input) && !change_range(ui, view, input)) {
        move(view, input);
    }
}

static bool update(Ui *ui, View *base) {
    ProfileView *view = (ProfileView *)base;
    profiler_poll(ui->engine);
    if (view->saving) {
        const bool done = ui->saver->is_done(view->saving);
        if (done)
            finish_saving(ui, view);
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
    if (!view->held && now >= due - build_seconds)
        profiler_ask(ui->engine);
    if (view->held || now < due)
        return false;
    ProfileBrowser *browser = &view->browser;
    const bool had_match = browser->matched > 0;
    advance(ui, view);
    /* A search that found nothing may have been typed before its function was sampled. */
    if (browser->matched && !had_match)
        ui->prompt.failed = !shown_pane(browser)->seek(browser, SEEK_HERE);
    return true;
}

static void close_view(Ui *ui, View *base) {
    ProfileView *view = (ProfileView *)base;
    finish_saving(ui, view);
    browser_free(&view->browser);
    profiler_stop(ui->engine);
    free(view->saving_path);
    buffer_free(&view->saved_title);
    comparison_end(&view->comparison);
    target_free(&view->target);
    ui_apply(ui);
}

/* The view takes the target over. NULL if it cannot be opened. */
static ProfileView *open_on(Ui *ui, ProfileTarget target, Event event, bool off_cpu) {
    static const ViewKind kind = {.draw = draw,
                                  .input = take_input,
                                  .update = update,
                                  .close = close_view,
                                  .hides_header = true,
                                  .outlasts_command = true};
    RangeBar range = {.is_past = engine_time_mode(ui->engine) != TIME_MODE_LIVE};
    if (range.is_past)
        range.focus = past_target_focus(ui);
    if (!start(ui, &target, &event, (SamplingMode){.off_cpu = off_cpu}, &range)) {
        target_free(&target);
        return NULL;
    }
    /* The detail view's many counters would compete with the sampled event for the PMU. */
    ui_close(ui);
    ProfileView *view = ui_open(ui, &kind, NULL, sizeof *view);
    view->view.bar = view->bar;
    view->view.tick_seconds = PROFILER_POLL_MS / 1000.0;
    view->target = target;
    view->event = event;
    view->range = range;
    show_new_profile(ui, view, (SamplingMode){.off_cpu = off_cpu && !range.is_past});
    if (engine_baseline(ui->engine))
        past_target_compare(ui, &view->target, view->browser.profile, &view->comparison);
    compare(view);
    if (view->comparison.on)
        view->browser.tab = TAB_FLAMES;
    return view;
}

/* It takes the place of the view that is open, or says on the screen why it cannot. `event` is NULL
 * for the sort column's. With `off_cpu` it starts on where threads block, and b goes to the event.
 */
static ProfileView *open_on_selection(Ui *ui, const Event *event, bool off_cpu) {
    ProfileTarget target;
    if (!target_from_selection(ui, &target))
        return NULL;
    return open_on(ui, target, event ? *event : target_event(ui, NULL), off_cpu);
}

ACTION(action_hotspots) {
    const BoundAdvice *lead = sentence_lead(ui);
    const Event event = target_event(ui, lead ? sentence_lead_column(ui, lead) : NULL);
    const bool stalls_on_data = sentence_bound(ui) == BOUND_MEMORY;
    const bool waits_for_lock = sentence_bound(ui) == BOUND_LOCK;
    ProfileView *view = open_on_selection(ui, &event, lead && lead->off_cpu);
    if (view && stalls_on_data && !view->range.is_past && !view->comparison.on &&
        view->browser.profile->data.source != ACCESSES_IMPRECISE)
        view->browser.tab = TAB_DATA;
    if (view && waits_for_lock && view->mode.off_cpu)
        view->browser.tab = TAB_DATA;
}

ACTION(action_blocking) {
    open_on_selection(ui, NULL, true);
}

ACTION(action_machine_hotspots) {
    open_on(ui, target_machine, target_event(ui, NULL), false);
}
