/* A live profile of what is selected in the table: functions, callers, a flame graph and data. */
#include "base/alloc.h"
#include "base/clock.h"
#include "engine/profiler.h"
#include "ui/actions/actions.h"
#include "ui/profile/heading.h"
#include "ui/profile/panes.h"
#include "ui/profile/target.h"
#include "ui/table/sentence.h"
#include "ui/widgets/chrome.h"
#include "ui/widgets/prompt.h"

#include <stdio.h>
#include <stdlib.h>

static const double redraw_seconds = 0.5;
static const double build_seconds = 0.25; /* A profile is asked for this long before. */

static const ProfilePane *const panes[PROFILE_TAB_COUNT] = {[TAB_FUNCTIONS] = &functions_pane,
                                                            [TAB_CALLS] = &calls_pane,
                                                            [TAB_FLAMES] = &flames_pane,
                                                            [TAB_DATA] = &data_pane};

static const ProfilePane *shown_pane(const ProfileBrowser *browser) {
    return browser->code.annotation.function ? &code_pane : panes[browser->tab];
}

typedef struct {
    bool off_cpu, machine;
} SamplingMode;

typedef struct {
    View view;
    ProfileTarget target;
    Event event;
    SamplingMode mode;
    ProfileBrowser browser;
    double taken_at;
    bool held;
    ProfileSaving *saving; /* Or NULL. The profile stands still meanwhile. */
    char *saving_path;
    BarItem bar[10];
} ProfileView;

static const ProfileTarget *current_target(const ProfileTarget *selected, SamplingMode mode) {
    return mode.machine ? &target_machine : selected;
}

static bool start(Ui *ui, const ProfileTarget *target, const Event *event, bool off_cpu) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const SamplingRequest request = {.selection = target_selection(target, snapshot),
                                     .one_thread = target->thread != 0,
                                     .event = *event,
                                     .call_graph = CALL_GRAPH_AUTO,
                                     .off_cpu = off_cpu,
                                     .accesses = true,
                                     .listings = true};
    Error error = {"it has ended"};
    const bool started =
        !target_has_ended(target, snapshot) && profiler_start(ui->engine, &request, NULL, &error);
    free(request.selection.pids);
    if (!started)
        ui_say(ui, LOOK_BAD, "No hot spots: %s.", error.message);
    return started;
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

/* Off the CPU the innermost frames are all the kernel's, so the flame graph says more. */
static void show_new_profile(Ui *ui, ProfileView *view, SamplingMode mode) {
    const ProfileTab tab = mode.off_cpu && !view->mode.off_cpu ? TAB_FLAMES : view->browser.tab;
    browser_free(&view->browser);
    view->mode = mode;
    view->held = false;
    view->browser = (ProfileBrowser){.tab = tab == TAB_CALLS ? TAB_FUNCTIONS : tab,
                                     .columns = ui->canvas.width};
    browser_advance(&view->browser, ui->engine);
    ui_apply(ui);
}

/* What has been sampled stays if it could not be saved, or the new sampling cannot start. */
static void restart(Ui *ui, ProfileView *view, SamplingMode mode) {
    if (finish_saving(ui, view) &&
        start(ui, current_target(&view->target, mode), &view->event, mode.off_cpu))
        show_new_profile(ui, view, mode);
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

static void draw_tabs(Pen *pen, const ProfileView *view) {
    const char *names[PROFILE_TAB_COUNT];
    for (size_t i = 0; i < PROFILE_TAB_COUNT; i++)
        names[i] = panes[i]->name;
    chrome_draw_tabs(pen, names, PROFILE_TAB_COUNT, view->browser.tab);
    pen_write(pen, LOOK_WARNING, view->held ? "  PAUSED" : "");
}

static void draw(Ui *ui, View *base, Rect area) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = &view->browser;
    const Profile *profile = browser->profile;
    const ProfileTarget *target = current_target(&view->target, view->mode);
    heading_draw_subject(canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0), profile,
                         target->name);
    heading_draw_notices(ui, profile,
                         area.height / (shown_pane(browser) == &functions_pane ? 2 : 10), &area);
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, area.height > 3), 0);
    draw_tabs(&pen, view);
    heading_draw_sums(pen, browser);
    browser->columns = area.width;
    if (profile->function_count)
        base->hint = shown_pane(browser)->draw(ui, browser, area);
    else if (profile->off_cpu)
        base->hint = "No samples yet. They come only while a thread is off its CPU.";
    else
        base->hint = "No samples yet. They come only while it runs; b shows where it blocks.";
    if (!target->selection.descendants && target_has_ended(target, engine_snapshot(ui->engine)))
        base->hint = target->count == 1 ? "The process has ended." : "The processes have ended.";
    set_bar(view);
}

static void react_to_search(Ui *ui, PromptEvent event, Input input) {
    ProfileBrowser *browser = &((ProfileView *)ui->view)->browser;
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
        ui->prompt.failed = browser->search.length && !(browser->profile->function_count &&
                                                        shown_pane(browser)->seek(browser, seek));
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
    view->saving = ui->saver->begin(view->browser.profile, view->saving_path, &error);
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

static void move(ProfileBrowser *browser, Input input) {
    const ProfileTab before = browser->tab;
    if (input.code == INPUT_TAB || input.code == INPUT_BACK_TAB)
        browser->tab =
            (before + (input.code == INPUT_TAB ? 1 : PROFILE_TAB_COUNT - 1)) % PROFILE_TAB_COUNT;
    else if (input.code == INPUT_PICK_TAB)
        browser->tab = input.index % PROFILE_TAB_COUNT;
    else if (input.code >= '1' && input.code < '1' + PROFILE_TAB_COUNT)
        browser->tab = input.code - '1';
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

static void take_input(Ui *ui, View *base, Input input) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = &view->browser;
    const SamplingMode mode = view->mode;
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
        heading_open_help(ui, browser->profile);
    } else if (input.code == 'b') {
        restart(ui, view, (SamplingMode){!mode.off_cpu, mode.machine});
    } else if (input.code == 'W' && !view->target.machine) {
        restart(ui, view, (SamplingMode){mode.off_cpu, !mode.machine});
    } else if (input.code == 'R') {
        restart(ui, view, mode);
    } else if (input.code == 'Z') {
        view->held = !view->held;
    } else if (input.code == 's') {
        ask_for_name(ui, browser->profile);
    } else {
        move(browser, input);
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
    const double due = view->browser.profile->weight ? view->taken_at + redraw_seconds : now;
    if (!view->held && now >= due - build_seconds)
        profiler_ask(ui->engine);
    if (view->held || now < due)
        return false;
    ProfileBrowser *browser = &view->browser;
    const bool had_match = browser->matched > 0;
    browser_advance(browser, ui->engine);
    /* A search that found nothing may have been typed before its function was sampled. */
    if (browser->matched && !had_match)
        ui->prompt.failed = !shown_pane(browser)->seek(browser, SEEK_HERE);
    view->taken_at = now;
    return true;
}

static void close_view(Ui *ui, View *base) {
    ProfileView *view = (ProfileView *)base;
    finish_saving(ui, view);
    browser_free(&view->browser);
    profiler_stop(ui->engine);
    free(view->saving_path);
    free(view->target.processes);
    ui_apply(ui);
}

/* The view takes the target over. NULL if it cannot be opened. */
static ProfileView *open_on(Ui *ui, ProfileTarget target, Event event, bool off_cpu) {
    static const ViewKind kind = {.draw = draw,
                                  .input = take_input,
                                  .update = update,
                                  .close = close_view,
                                  .hides_header = true};
    if (!start(ui, &target, &event, off_cpu)) {
        free(target.processes);
        return NULL;
    }
    /* The detail view's many counters would compete with the sampled event for the PMU. */
    ui_close(ui);
    ProfileView *view = ui_open(ui, &kind, NULL, sizeof *view);
    view->view.bar = view->bar;
    view->view.tick_seconds = PROFILER_POLL_MS / 1000.0;
    view->target = target;
    view->event = event;
    show_new_profile(ui, view, (SamplingMode){.off_cpu = off_cpu});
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
    ProfileView *view = open_on_selection(ui, &event, lead && lead->off_cpu);
    if (view && stalls_on_data && view->browser.profile->data.source != ACCESSES_IMPRECISE)
        view->browser.tab = TAB_DATA;
}

ACTION(action_blocking) {
    open_on_selection(ui, NULL, true);
}

ACTION(action_machine_hotspots) {
    open_on(ui, target_machine, target_event(ui, NULL), false);
}
