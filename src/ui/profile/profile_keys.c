#include "ui/profile/profile_keys.h"

#include "ui/profile/panes.h"
#include "ui/profile/profile_help.h"
#include "ui/profile/saving.h"
#include "ui/profile/session.h"
#include "ui/widgets/prompt.h"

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
    if (parsed && session_restart(ui, view, on_cpu, view->range))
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
        session_restart(ui, view, view->mode, range);
    } else {
        session_set_range(ui, view, range);
    }
    return true;
}

static void react_to_search(Ui *ui, PromptEvent event, Input input) {
    ProfileBrowser *browser = session_browser((ProfileView *)ui->view);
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
                                                        panes_shown(browser)->seek(browser, seek));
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
    else if (session_shows_changes(view))
        flames_pane.input(&view->comparison.flames, input);
    else if (input.code == 'a' && panes_shown(browser) != &code_pane && before != TAB_DATA)
        code_pane_open(browser, before == TAB_FLAMES
                                    ? browser->profile->nodes[browser->frame].function
                                    : browser_function(browser));
    else if (browser->profile->function_count)
        panes_shown(browser)->input(browser, input);
    if (browser->tab != before)
        annotation_free(&browser->code.annotation);
    if (browser->tab != before && panes_shown(browser)->enter && browser->profile->function_count)
        panes_shown(browser)->enter(browser);
}

/* The keys that act on the profile as a whole. Returns false for any other. */
static bool take_letter(Ui *ui, ProfileView *view, Input input) {
    const SamplingMode mode = view->mode;
    if (view->range.is_past && (input.code == 'b' || input.code == 'e')) {
        ui_say(ui, LOOK_WARNING, "The past has only the samples that were taken then.");
    } else if (input.code == 'e') {
        prompt_open(ui, "Event (cycles, page-faults)", "", prompt_plain_bar, react_to_event);
    } else if (input.code == 'B') {
        session_toggle_baseline(ui, view);
    } else if (input.code == 'b') {
        session_restart(ui, view, (SamplingMode){!mode.off_cpu, mode.machine, mode.interpreter},
                        view->range);
    } else if (input.code == 'W' && !view->target.machine) {
        session_restart(ui, view, (SamplingMode){mode.off_cpu, !mode.machine, mode.interpreter},
                        view->range);
    } else if (input.code == 'i') {
        if (session_restart(ui, view, (SamplingMode){mode.off_cpu, mode.machine, !mode.interpreter},
                            view->range))
            ui_say(ui, LOOK_PLAIN, "The Python interpreter's own frames are %s.",
                   mode.interpreter ? "hidden" : "shown");
    } else if (input.code == 'R') {
        session_restart(ui, view, mode, view->range);
    } else if (input.code == 'Z') {
        view->paused = !view->paused;
    } else if (input.code == 's') {
        saving_ask_for_name(ui, view->browser.profile);
    } else {
        return false;
    }
    return true;
}

void profile_keys_take(Ui *ui, View *base, Input input) {
    ProfileView *view = (ProfileView *)base;
    ProfileBrowser *browser = session_browser(view);
    if (input.code == INPUT_F(3) || input.code == '/') {
        prompt_open(ui, "Search", buffer_text(&browser->search), prompt_search_bar,
                    react_to_search);
        ui->prompt.offered = true;
        if (input.code == INPUT_F(3) && browser->search.length)
            react_to_search(ui, PROMPT_OTHER_KEY, input);
    } else if (input.arrival == ARRIVAL_BURST && input.code >= 'A' && input.code <= 'z') {
        ui_refuse_paste(ui);
    } else if (input.code == INPUT_ESCAPE && panes_shown(browser) == &code_pane) {
        annotation_free(&browser->code.annotation);
    } else if (input.code == INPUT_ESCAPE && browser->tab == TAB_FLAMES && browser->zoom) {
        browser->zoom = 0;
    } else if (input_leaves(input) || input.code == 'f') {
        if (saving_finish(ui, view))
            ui_close(ui);
    } else if (input.code == INPUT_F(1) || input.code == 'h' || input.code == '?') {
        profile_help_open(ui, view->browser.profile);
    } else if (!take_letter(ui, view, input) && !change_range(ui, view, input)) {
        move(view, input);
    }
}
