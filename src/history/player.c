#include "history/player.h"

#include "base/map.h"

#include <math.h>

/* Seconds by which two clocks may drift apart in one interval. */
static const double clock_slack = 1;

/* A command's summary and the opening of the next run may lie between two intervals. */
enum { LEAD_IN = 3 };

void player_open(Player *player, FrameSource *source, const Events *events) {
    *player = (Player){.source = source, .decoder = decoder_open(events)};
}

void player_close(Player *player) {
    decoder_close(player->decoder);
    buffer_free(&player->bytes);
    *player = (Player){0};
}

FrameRole player_role(const Player *player) {
    const uint8_t role = decoder_state(player->decoder)->conditions.role;
    return role <= FRAME_SUMMARY ? (FrameRole)role : FRAME_OPENING;
}

/* A hash of which events were counted, and of the scope and the way of counting. */
static uint64_t digest_events(const Decoded *state) {
    uint64_t digest = state->conditions.kernel_counted + 2U * state->snapshot.system_wide;
    for (size_t i = 0; i < state->event_count; i++) {
        const int number = state->event_numbers[i];
        const Event *event = &state->events[i];
        if (number >= 0 && state->conditions.wants.events & event_bit((size_t)number) &&
            !(event->notes & NOTES_MISSING))
            digest += map_hash_text(state->keys[i].text);
    }
    return digest;
}

static Breaks find_breaks(const PreviousFrame *last, const PreviousFrame *next,
                          const Snapshot *snapshot, bool continues) {
    const Breaks events = next->events != last->events ? BREAK_EVENTS : 0;
    const double passed = next->timestamp - last->timestamp;
    const double lived = next->uptime - last->uptime;
    if (!continues && (lived < 0 || snapshot->system.boot_time > last->timestamp))
        return events | BREAK_REBOOT;
    if (!continues)
        return events | BREAK_GAP | (passed < 0 ? BREAK_CLOCK : 0);
    if (fabs(passed - snapshot->interval) <= clock_slack)
        return events;
    /* While a machine is suspended its uptime goes on, and the steady clock does not. */
    return events | (fabs(passed - lived) <= clock_slack ? BREAK_GAP : BREAK_CLOCK);
}

static void note_breaks(Player *player, bool skipped) {
    const Decoded *state = decoder_state(player->decoder);
    const FrameRole role = player_role(player);
    const Snapshot *snapshot = &state->snapshot;
    const PreviousFrame next = {true, snapshot->timestamp, snapshot->system.boot_clock,
                                digest_events(state)};
    if (player->last.known && role != FRAME_SUMMARY)
        player->unshown |=
            find_breaks(&player->last, &next, snapshot, role == FRAME_INTERVAL && !skipped);
    player->last = next;
    player->breaks = player->unshown;
    if (role == FRAME_INTERVAL)
        player->unshown = 0;
}

bool player_step(Player *player, int64_t last) {
    FrameSource *source = player->source;
    for (FrameLabel label;
         player->number < last &&
         source->kind->read(source, player->number + 1, FRAMES_FORWARD, &label, &player->bytes) &&
         label.number <= last;) {
        const bool follows = player->decoded && label.number == player->number + 1;
        const bool whole = label.start == label.number;
        player->number = label.number;
        player->decoded = (follows || whole) && decoder_decode(player->decoder, &player->bytes);
        if (player->decoded) {
            note_breaks(player, !follows);
            return true;
        }
        player->lost++;
        player->unshown |= BREAK_DAMAGE;
    }
    return false;
}

static void restart_at(Player *player, int64_t start) {
    player->number = start - 1;
    player->decoded = player->last.known = false;
    player->unshown = 0;
}

bool player_go(Player *player, int64_t number, int64_t last) {
    FrameSource *source = player->source;
    FrameLabel label;
    if (!source->kind->read(source, number - LEAD_IN, FRAMES_FORWARD, &label, NULL))
        return false;
    if (!player->decoded || player->number < label.start || player->number > number)
        restart_at(player, label.start);
    while (player->number < number || !player->decoded)
        if (!player_step(player, last))
            return false;
    return true;
}

bool player_go_back(Player *player, int64_t number, int64_t first) {
    FrameSource *source = player->source;
    FrameLabel label;
    while (source->kind->read(source, number, FRAMES_BACKWARD, &label, NULL) &&
           label.number >= first) {
        if (player_go(player, label.number, label.number) && player_role(player) == FRAME_INTERVAL)
            return true;
        int64_t latest = 0;
        for (restart_at(player, label.start); player_step(player, label.number);)
            latest = player_role(player) == FRAME_INTERVAL ? player->number : latest;
        if (latest >= first && latest > 0)
            return player_go(player, latest, latest);
        number = label.start - 1;
    }
    return false;
}
