/* Opens a profile of what is selected in the table: functions, callers, a flame graph and data. */
#include "engine/past.h"
#include "engine/profiler.h"
#include "ui/actions/actions.h"
#include "ui/profile/past_target.h"
#include "ui/profile/profile_draw.h"
#include "ui/profile/profile_keys.h"
#include "ui/profile/saving.h"
#include "ui/profile/session.h"
#include "ui/table/subject.h"

#include <stdlib.h>

static void close_view(Ui *ui, View *base) {
    ProfileView *view = (ProfileView *)base;
    saving_finish(ui, view);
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
    static const ViewKind kind = {.draw = profile_draw,
                                  .input = profile_keys_take,
                                  .update = session_update,
                                  .close = close_view,
                                  .hides_header = true,
                                  .outlasts_command = true};
    RangeBar range = {.is_past = engine_time_mode(ui->engine) != TIME_MODE_LIVE};
    if (range.is_past)
        range.focus = past_target_focus(ui);
    if (!session_start(ui, &target, &event, (SamplingMode){.off_cpu = off_cpu}, &range)) {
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
    session_show_new(ui, view, (SamplingMode){.off_cpu = off_cpu && !range.is_past});
    if (engine_baseline(ui->engine))
        past_target_compare(ui, &view->target, view->browser.profile, &view->comparison);
    session_compare(view);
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
    const BoundAdvice *advice = subject_advice(ui);
    const Event event = target_event(ui, advice ? subject_advice_column(ui, advice) : NULL);
    const bool stalls_on_data = subject_bound(ui) == BOUND_MEMORY;
    const bool waits_for_lock = subject_bound(ui) == BOUND_LOCK;
    ProfileView *view = open_on_selection(ui, &event, advice && advice->off_cpu);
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
