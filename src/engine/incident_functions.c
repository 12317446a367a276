#include "engine/incident_functions.h"

#include "engine/past_profile.h"

static const double least_percent = 5;
/* The culprits of a memory incident come from its peak alone, and did their work before that. */
static const double lead_seconds = 300;

static Period period_of(FrameSource *source, const Incident *incident) {
    Period period = {incident->from, incident->to};
    FrameLabel label;
    if (source->kind->read(source, incident->first_frame, FRAMES_FORWARD, &label, NULL))
        period.first = fmax(period.first, label.time - lead_seconds);
    if (source->kind->read(source, incident->last_frame, FRAMES_BACKWARD, &label, NULL))
        period.last = fmin(period.last, label.time);
    return period;
}

static void take_functions(const Profile *profile, Incident *incident) {
    incident->has_stacks = true;
    incident->samples = profile->samples;
    for (size_t i = 0; i < profile->function_count && i < INCIDENT_FUNCTIONS_MAX; i++) {
        const HotFunction *function = &profile->functions[i];
        if (function->percent >= least_percent)
            incident->functions[incident->function_count++] =
                (IncidentFunction){alloc_string(function->name), function->percent};
    }
}

void incident_find_functions(FrameSource *source, Incident *incident) {
    if (incident->culprit_count == 0)
        return;
    /* A culprit of one process is told from others of its name by its PID. */
    int32_t pids[CULPRITS_MAX];
    SampleQuery query = {.selection = {.pids = pids, .pid_count = incident->culprit_count},
                         .group_by = GROUP_BY_COMM};
    for (size_t i = 0; i < incident->culprit_count; i++) {
        pids[i] = incident->culprits[i].pid;
        string_list_add(&query.groups, incident->culprits[i].comm);
        if (incident->culprits[i].count > 1)
            query.selection.pid_count = 0;
    }
    PastProfile *past = past_profile_open(source, period_of(source, incident), &query);
    string_list_free(&query.groups);
    past_profile_read(past, INFINITY);
    if (past_profile_check(past, &(Error){0}) && !past->builder.state.off_cpu) {
        Profile *profile = past_profile_build(past, (ProfileFocus){0});
        take_functions(profile, incident);
        profile_free(profile);
    }
    past_profile_close(past);
}
