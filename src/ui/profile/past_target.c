#include "ui/profile/past_target.h"

#include "engine/past.h"
#include "engine/past_profile.h"
#include "engine/profiler.h"

#include <string.h>

enum { INTERVALS_AROUND = 30, SECONDS_AROUND_MAX = 600 };

static Period interval_of(const Snapshot *snapshot) {
    return (Period){snapshot->timestamp - snapshot->interval, snapshot->timestamp};
}

ProfileFocus past_target_focus(Ui *ui) {
    const Period shown = interval_of(engine_snapshot(ui->engine));
    const double around = fmin(INTERVALS_AROUND * period_length(shown), SECONDS_AROUND_MAX);
    return (ProfileFocus){.window = {shown.first - around, shown.last + around}, .range = shown};
}

bool past_target_start(Ui *ui, const ProfileTarget *target, ProfileFocus *focus) {
    Period held = focus->window;
    frame_source_period(engine_frames(ui->engine), &held);
    /* The oldest frame may be an interval, which began before its time. */
    if (period_length(focus->range) > 0)
        held.first = fmin(held.first, focus->range.first);
    focus->window =
        (Period){fmax(focus->window.first, held.first), fmin(focus->window.last, held.last)};
    SampleQuery query = target_query(target, engine_plan(ui->engine));
    Error error;
    const bool started = profiler_start_past(ui->engine, &query, *focus, &error);
    sample_query_free(&query);
    if (!started && engine_time_mode(ui->engine) == TIME_MODE_REWOUND)
        ui_say(ui, LOOK_WARNING, "No samples were kept then: sampling was off or not permitted.");
    else if (!started)
        ui_say(ui, LOOK_WARNING, "No hot spots: %s.", error.message);
    return started;
}

/* A process that has been restarted since the baseline is found there as the table finds it. */
static SampleQuery baseline_query(Ui *ui, const ProfileTarget *target) {
    SampleQuery query = target_query(target, engine_plan(ui->engine));
    for (size_t i = 0; i < query.selection.pid_count; i++) {
        const Task *process = snapshot_find(engine_snapshot(ui->engine), target->processes[i]);
        const Task *earlier =
            process ? baseline_counterpart(&engine_table(ui->engine)->baseline, process) : NULL;
        if (earlier)
            query.selection.pids[i] = earlier->key.pid;
        if (earlier && query.start_ticks)
            query.start_ticks = earlier->key.start_ticks;
    }
    return query;
}

void past_target_compare(Ui *ui, const ProfileTarget *target, const Profile *shown,
                         ProfileComparison *comparison) {
    const Period period = interval_of(engine_baseline(ui->engine));
    SampleQuery query = baseline_query(ui, target);
    PastProfile *past = past_profile_open(engine_baseline_frames(ui->engine), period, &query);
    sample_query_free(&query);
    past->leaf_source = engine_leaf_source(ui->engine, engine_baseline_frames(ui->engine));
    past_profile_read(past, INFINITY);
    const SamplingState *state = &past->builder.state;
    if (past_profile_check(past, &(Error){0}) && past->player.sampled_seconds > 0 &&
        strcmp(state->event, shown->event) == 0 && strcmp(state->scope, shown->scope) == 0 &&
        state->call_graph == shown->call_graph) {
        Profile *profile = past_profile_build(past, (ProfileFocus){0});
        comparison_begin(
            comparison, profile, past->player.sampled_seconds,
            range_bar_describe(&(RangeBar){.is_past = true}, &shown->timeline, period));
        profile_free(profile);
    } else {
        ui_say(ui, LOOK_WARNING,
               "The baseline has no such stacks. B here makes this the baseline.");
    }
    past_profile_close(past);
}
