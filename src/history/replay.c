#include "history/replay.h"

#include "base/alloc.h"
#include "history/joiner.h"
#include "history/player.h"
#include "model/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Times are printed and typed to the millisecond. */
static const double time_slack = 0.0005;

struct Replay {
    ReplayState state;
    ReplayOptions options;
    FrameRange range; /* Of the frames that are played. */
    Needs needs;
    size_t event_count; /* How many events the player's decoder was opened with. */
    Player player;
    bool ahead; /* The player stands on a frame that has not been shown yet. */
    Joiner joiner;
    Map followed; /* For selection_follow(). */

    /* These describe the shown snapshot. They are copies, since the player may have moved on. */
    const Snapshot *frames; /* As they were recorded or joined, with every process; or NULL. */
    int64_t begins;         /* The number of its first frame. */
    Breaks breaks;
    Conditions conditions;
    Events recorded; /* The recorded events, numbered as the needs number them. */

    RecordedEvents by_name;
};

/* The caller frees the list. */
static TaskList chosen_processes(Replay *replay, const TaskList *processes) {
    const Selection *selection = &replay->needs.selection;
    /* The live screen's history holds just what its own selection has chosen. */
    if (selection->pid_count > 0 && !replay->options.selected)
        return selection_follow(selection, processes, &replay->followed);
    TaskList all = {0};
    for (size_t i = 0; i < processes->count; i++)
        task_list_add(&all, processes->items[i]);
    return all;
}

static EventSet measured_events(const Replay *replay) {
    const Conditions *conditions = &replay->conditions;
    const Needs *needs = &replay->needs;
    const bool focused = needs->focus.pid && task_key_equal(needs->focus, conditions->focus);
    const bool lacks_rows = (conditions->threads == THREADS_ONLY && needs->threads != THREADS_ONLY);
    return (lacks_rows ? 0 : conditions->wants.events) | (focused ? conditions->focus_events : 0);
}

/* Makes the state's events and snapshot, which depend on the needs as well as on the frames. */
static void apply_needs(Replay *replay) {
    const EventSet measured = measured_events(replay);
    replay->state.events.count = replay->event_count;
    for (size_t i = 0; i < replay->event_count; i++) {
        Event *event = &replay->state.events.items[i];
        if (measured & event_bit(i)) {
            *event = replay->recorded.items[i];
            continue;
        }
        *event = replay->needs.events->items[i];
        event->notes = NOTE_NOT_RECORDED;
        strcpy(event->meaning, "it was not counted at the time");
    }
    replay->state.events.memory_wait =
        replay->conditions.wants.sources & SOURCE_MEMORY_WAIT
            ? (Event){.notes = NOTE_APPROXIMATE, .meaning = "estimated from timer samples"}
            : (Event){.notes = NOTE_NOT_RECORDED, .meaning = "it was not estimated at the time"};
    Snapshot draft = replay->frames ? *replay->frames : (Snapshot){0};
    draft.past = true;
    draft.system.machine.unread = NOTE_NOT_RECORDED;
    draft.measured = replay->conditions.wants.sources;
    draft.breaks = replay->breaks;
    draft.processes = chosen_processes(replay, &draft.processes);
    snapshot_release(replay->state.snapshot);
    replay->state.snapshot = snapshot_seal(&draft);
    task_list_free(&draft.processes);
}

static void take_conditions(Replay *replay) {
    const Decoded *state = decoder_state(replay->player.decoder);
    replay->conditions = state->conditions;
    for (size_t i = 0; i < state->event_count; i++)
        if (state->event_numbers[i] >= 0)
            replay->recorded.items[state->event_numbers[i]] = state->events[i];
    const Conditions *conditions = &replay->conditions;
    replay->state.support = (CountingSupport){
        .scope = conditions->kernel_counted ? SCOPE_USER_KERNEL : SCOPE_USER,
        .off = conditions->off,
        .system_wide = state->snapshot.system_wide,
        .obstacle = *conditions->obstacle ? conditions->obstacle : NULL,
    };
    replay->state.moment = (Moment){
        .number = replay->player.number,
        .role = player_role(&replay->player),
        .by_name = conditions->by_name,
        .threads = conditions->threads != THREADS_HIDDEN,
    };
    replay->breaks = replay->player.breaks;
    replay->begins = replay->player.number;
    replay->ahead = false;
}

/* It takes over the reference to `frames`, which may be NULL. */
static void publish(Replay *replay, const Snapshot *frames) {
    snapshot_release(replay->frames);
    replay->frames = frames;
    apply_needs(replay);
}

static const Snapshot *frame_of(const Player *player) {
    return &decoder_state(player->decoder)->snapshot;
}

bool replay_covers(const Replay *replay, double time) {
    const ReplayOptions *options = &replay->options;
    return !options->bounded ||
           (time >= options->from - time_slack && time <= options->to + time_slack);
}

Period replay_period(const Replay *replay) {
    const ReplayOptions *options = &replay->options;
    return options->bounded ? (Period){options->from, options->to} : (Period){-INFINITY, INFINITY};
}

static bool in_time(const Replay *replay) {
    return replay_covers(replay, frame_of(&replay->player)->timestamp);
}

/* After the first part, the joiner needs only the tasks that changed. In a selective recording it
 * needs them all, to see which are absent. */
static void join_frame(Replay *replay) {
    const FrameDecoder *decoder = replay->player.decoder;
    const int32_t only = replay->options.only;
    const bool needs_all = replay->joiner.parts == 0 || frame_of(&replay->player)->selective;
    const Snapshot *part =
        needs_all ? decoder_snapshot(decoder, only) : decoder_changes(decoder, only);
    joiner_add(&replay->joiner, part);
    snapshot_release(part);
}

/* Joins further frames, up to number `last`, for as long as each brings the interval nearer to the
 * wanted length. */
static void join_following(Replay *replay, int64_t last) {
    Player *player = &replay->player;
    const Snapshot *joined = &replay->joiner.draft;
    while (joined->interval + frame_of(player)->interval / 2 < replay->options.length &&
           player_step(player, last)) {
        replay->ahead = player->breaks || player_role(player) != FRAME_INTERVAL || !in_time(replay);
        if (replay->ahead)
            return;
        join_frame(replay);
        replay->state.moment.number = player->number;
    }
}

/* Shows the player's frame, with those up to `last` that are to be joined to it. */
static void show(Replay *replay, int64_t last) {
    Joiner *joiner = &replay->joiner;
    take_conditions(replay);
    const Moment *moment = &replay->state.moment;
    if (moment->role != FRAME_INTERVAL || replay->breaks & BREAK_DAMAGE)
        joiner_free(joiner);
    if (moment->role != FRAME_INTERVAL || (replay->options.length == 0 && !joiner->own_totals)) {
        publish(replay, decoder_snapshot(replay->player.decoder, replay->options.only));
        return;
    }
    joiner_begin(joiner);
    joiner->ended = replay->options.ended;
    join_frame(replay);
    join_following(replay, last);
    publish(replay, joiner_snapshot(joiner));
}

static void restart_totals(Replay *replay) {
    if (replay->joiner.parts == 0)
        joiner_add(&replay->joiner, replay->frames);
    joiner_restart_totals(&replay->joiner);
    publish(replay, joiner_snapshot(&replay->joiner));
}

/* Shows the frames from `begins` to `ends` as they were shown before, or else nothing. */
static void restore(Replay *replay, int64_t begins, int64_t ends) {
    joiner_free(&replay->joiner);
    if (begins > 0 && player_go(&replay->player, begins, begins))
        show(replay, ends);
    else
        publish(replay, NULL);
}

/* The frame before the first is where the totals of processes and groups start from. */
static bool open_before_first(Replay *replay) {
    Player *player = &replay->player;
    const int64_t before = replay->range.first - 1;
    if (before < 1 || !player_go(player, before, before))
        return false;
    const bool midway = player_role(player) == FRAME_INTERVAL;
    show(replay, before);
    if (midway)
        restart_totals(replay);
    replay->state.moment.role = FRAME_OPENING;
    player->lost = 0;
    return true;
}

bool replay_next(Replay *replay, Error *error) {
    Player *player = &replay->player;
    const bool started = replay->state.moment.number > 0;
    if (!started && open_before_first(replay))
        return true;
    bool found =
        replay->ahead || (started ? player_step(player, replay->range.last)
                                  : player_go(player, replay->range.first, replay->range.last));
    /* After the clock was put back, frames of other times lie between those that are wanted. */
    for (; found && !in_time(replay); found = player_step(player, replay->range.last)) {
        player->unshown |= player->breaks | BREAK_GAP;
        joiner_free(&replay->joiner);
    }
    if (found) {
        show(replay, replay->range.last);
        return true;
    }
    replay->ahead = false;
    publish(replay, NULL);
    return error_set(error, "there are no more frames");
}

/* Shows the first interval from frame `number` on. */
static bool go_on(Replay *replay, int64_t number) {
    Player *player = &replay->player;
    bool found = player_go(player, number > replay->range.first ? number : replay->range.first,
                           replay->range.last);
    while (found && player_role(player) != FRAME_INTERVAL)
        found = player_step(player, replay->range.last);
    if (found)
        show(replay, replay->range.last);
    return found;
}

/* Shows the interval that ends with frame `number`, or with the nearest before it. */
static bool go_back(Replay *replay, int64_t number) {
    Player *player = &replay->player;
    FrameSource *source = player->source;
    if (!player_go_back(player, number < replay->range.last ? number : replay->range.last,
                        replay->range.first))
        return false;
    const int64_t ends = player->number;
    const Snapshot *frame = frame_of(player);
    const double from = frame->timestamp - replay->options.length + frame->interval / 2;
    FrameLabel label;
    if (replay->options.length > 0 && source->kind->find(source, from, FRAMES_FORWARD, &label) &&
        label.number < ends)
        player_go(player, label.number > replay->range.first ? label.number : replay->range.first,
                  ends);
    /* If there is a break among these frames, only the frames after it are joined. */
    for (show(replay, ends); replay->state.moment.number < ends; show(replay, ends))
        if (!replay->ahead && !player_step(player, ends))
            return false;
    return true;
}

static bool go_to_time(Replay *replay, double time) {
    FrameSource *source = replay->player.source;
    FrameLabel label;
    return (source->kind->find(source, time - time_slack, FRAMES_FORWARD, &label) &&
            go_on(replay, label.number)) ||
           go_back(replay, replay->range.last);
}

static bool go_to(Replay *replay, SeekGoal where) {
    switch (where.kind) {
    case SEEK_BACK:
        return go_back(replay, replay->begins - 1);
    case SEEK_ON:
        return go_on(replay, replay->state.moment.number + 1);
    case SEEK_FROM:
        return go_on(replay, where.number);
    case SEEK_UP_TO:
        return go_back(replay, where.number);
    default:
        return go_to_time(replay, where.time);
    }
}

bool replay_seek(Replay *replay, SeekGoal where) {
    const int64_t begins = replay->begins;
    const int64_t ends = replay->state.moment.number;
    joiner_free(&replay->joiner);
    const bool found = go_to(replay, where);
    if (!found)
        restore(replay, begins, ends);
    return found;
}

void replay_want(Replay *replay, const Needs *needs) {
    replay->needs = *needs;
    if (replay->player.decoder && replay->event_count == needs->events->count) {
        apply_needs(replay);
        return;
    }
    /* The decoder has passed over the counts of events that it did not know of. */
    FrameSource *source = replay->player.source;
    joiner_free(&replay->joiner);
    player_close(&replay->player);
    player_open(&replay->player, source, needs->events);
    replay->event_count = needs->events->count;
    restore(replay, replay->begins, replay->state.moment.number);
}

void replay_want_all(Replay *replay) {
    static const Events none;
    replay_want(replay, &(Needs){.events = &none});
}

void replay_close(Replay *replay) {
    if (!replay)
        return;
    snapshot_release(replay->frames);
    snapshot_release(replay->state.snapshot);
    joiner_free(&replay->joiner);
    player_close(&replay->player);
    recorded_events_free(&replay->by_name);
    map_free(&replay->followed);
    free(replay);
}

static Replay *open_range(FrameSource *source, ReplayOptions options, FrameRange range) {
    Replay *replay = alloc_array(1, sizeof *replay);
    replay->state.snapshot = snapshot_seal(&(Snapshot){0});
    replay->options = options;
    replay->range = range;
    replay->player.source = source;
    replay->by_name = (RecordedEvents){.source = source, .range = range};
    return replay;
}

Replay *replay_open(FrameSource *source, ReplayOptions options) {
    FrameRange range = {1, FRAME_NUMBER_MAX};
    if (options.bounded && !source->kind->span(source, options.from, options.to, &range))
        range = (FrameRange){0, 0};
    else if (isinf(options.to))
        range.last = FRAME_NUMBER_MAX;
    return open_range(source, options, range);
}

Replay *replay_fork(const Replay *replay, int32_t only) {
    ReplayOptions options = replay->options;
    options.length = 0;
    options.only = only;
    return open_range(replay_frames(replay), options, replay->range);
}

Replay *replay_fork_joined(const Replay *replay, FrameRange frames) {
    ReplayOptions options = replay->options;
    options.length = INFINITY;
    options.only = 0;
    Replay *fork = open_range(replay_frames(replay), options, frames);
    replay_want_all(fork);
    if (go_on(fork, frames.first))
        return fork;
    replay_close(fork);
    return NULL;
}

FrameRange replay_range(const Replay *replay) {
    return replay->range;
}

const ReplayState *replay_state(const Replay *replay) {
    return &replay->state;
}

FrameSource *replay_frames(const Replay *replay) {
    return replay->player.source;
}

RecordedEvents *replay_recorded_events(Replay *replay) {
    return &replay->by_name;
}

uint64_t replay_lost(const Replay *replay) {
    return replay->player.lost;
}
