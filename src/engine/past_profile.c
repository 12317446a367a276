#include "engine/past_profile.h"

#include "base/clock.h"
#include "platform/leaf_naming.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

PastProfile *past_profile_open(FrameSource *source, Period period, const SampleQuery *query) {
    PastProfile *past = alloc_array(1, sizeof *past);
    sample_player_open(&past->player, source, period);
    past->filter = sample_filter_new(query);
    past->builder.warns_of_few = true;
    return past;
}

void past_profile_close(PastProfile *past) {
    if (!past)
        return;
    sample_player_close(&past->player);
    leaf_naming_close(past->naming);
    sample_filter_free(&past->filter);
    profile_builder_free(&past->builder);
    free(past);
}

/* Runs that were added to one recording may have sampled different things, which cannot be summed.
 */
static bool can_add(const ProfileBuilder *builder, const SamplingState *state) {
    const SamplingState *sum = &builder->state;
    return builder->table.stack_count == 0 ||
           (strcmp(sum->event, state->event) == 0 && strcmp(sum->scope, state->scope) == 0 &&
            sum->call_graph == state->call_graph);
}

static bool read_samples(PastProfile *past, double deadline) {
    for (const SampleSet *set; sample_player_step(&past->player, &set);) {
        if (sample_filter_needs_processes(&past->filter)) {
            const Snapshot *snapshot = sample_player_snapshot(&past->player);
            sample_filter_see(&past->filter, snapshot);
            past->is_selective |= snapshot->selective;
            snapshot_release(snapshot);
        }
        if (set && can_add(&past->builder, &set->state)) {
            bool *chosen = sample_filter_choose(&past->filter, set);
            profile_builder_add(&past->builder, set, chosen);
            free(chosen);
        } else if (set) {
            past->has_other_events = true;
        }
        if (clock_steady() >= deadline)
            return true;
    }
    return false;
}

bool past_profile_read(PastProfile *past, double deadline) {
    if (!past->naming) {
        if (read_samples(past, deadline))
            return true;
        if (past->leaf_source)
            past->naming = leaf_naming_start(past->leaf_source, &past->builder.table);
    }
    const SampleSet *names = past->naming ? leaf_naming_wait(past->naming, deadline) : NULL;
    if (names)
        profile_builder_add_names(&past->builder, names);
    return past->naming && !names;
}

bool past_profile_check(const PastProfile *past, Error *error) {
    const Error *failure = &past->player.player.source->failure;
    if (*failure->message)
        return error_set(error, "%s", failure->message);
    if (past->builder.state.event)
        return true;
    if (past->player.damaged)
        return error_set(error, "that part of the recording is damaged");
    if (past->player.recorded_seconds == 0)
        return error_set(error, "nothing was recorded at that time");
    return error_set(error, "the recording has no stacks for that time: it is by an older "
                            "release, or sampling was off or not permitted");
}

/* Each sentence has a space before it. */
static void describe_limits(const PastProfile *past, Buffer *out) {
    const SamplePlayer *player = &past->player;
    if (player->damaged)
        buffer_add(out, " The recording is damaged, so some samples may be missing.");
    else if (player->sampled_seconds < 0.99 * player->recorded_seconds)
        buffer_format(out, " Stacks were kept for only %.0f%% of this time.",
                      floor(100 * player->sampled_seconds / player->recorded_seconds));
    /* History's leaf samples cover the whole machine. If its intervals list only some processes,
     * a sample of an unlisted one is most likely not of the selection. */
    const bool has_other_processes = past->leaf_source && past->is_selective;
    if (!has_other_processes && 100 * past->filter.undecided > past->filter.chosen)
        buffer_format(out,
                      " %" PRIu64 " more samples may belong here, but are of processes that were "
                      "too short-lived to have their user and parent recorded.",
                      past->filter.undecided);
    if (past->has_other_events)
        buffer_add(out, " Later runs sampled in another way, and are left out.");
    if (past->builder.state.misses_short_threads)
        buffer_add(out, " Very short threads have no samples, since the recorder lacked the right "
                        "to sample the whole machine.");
    if (past->builder.state.notices)
        buffer_format(out, " %s", past->builder.state.notices);
}

Profile *past_profile_build(PastProfile *past, ProfileFocus focus) {
    Buffer notices = {0};
    describe_limits(past, &notices);
    SamplingState *state = &past->builder.state;
    const char *recorded = state->notices;
    state->notices = notices.length ? notices.data + 1 : NULL;
    Profile *profile = profile_build_focus(&past->builder, focus);
    state->notices = recorded;
    buffer_free(&notices);
    return profile;
}
