#include "history/sample_player.h"

/* A sample is written once it has its names, which can be this many seconds after it was taken. */
static const double naming_seconds = 15;

/* The frames that may hold samples of the period. */
static bool find_frames(FrameSource *source, Period period, FrameRange *frames) {
    FrameLabel label;
    const bool has_later =
        source->kind->find(source, period.last + naming_seconds, FRAMES_FORWARD, &label);
    return source->kind->span(source, period.first, has_later ? label.time : INFINITY, frames);
}

void sample_player_open(SamplePlayer *samples, FrameSource *source, Period period) {
    *samples = (SamplePlayer){.period = period};
    player_open(&samples->player, source, NULL);
    FrameLabel label;
    FrameRange frames;
    if (!find_frames(source, period, &frames) ||
        !source->kind->read(source, frames.first, FRAMES_FORWARD, &label, NULL))
        return;
    /* The stacks are defined from the start of the stretch on. */
    samples->frames = (FrameRange){label.start, frames.last};
    samples->player.number = label.start - 1;
}

bool sample_player_extend(SamplePlayer *samples) {
    FrameRange frames;
    if (!find_frames(samples->player.source, samples->period, &frames) ||
        frames.last <= samples->frames.last)
        return false;
    samples->frames.last = frames.last;
    return true;
}

void sample_player_close(SamplePlayer *samples) {
    player_close(&samples->player);
    sample_decoder_free(&samples->decoder);
}

static void keep_period(SampleSet *set, Period period) {
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->samples[i].time > period.first && set->samples[i].time <= period.last)
            set->samples[kept++] = set->samples[i];
    set->count = kept;
}

bool sample_player_step(SamplePlayer *samples, const SampleSet **set) {
    Player *player = &samples->player;
    const bool found = player_step(player, samples->frames.last);
    samples->damaged |= player->lost > 0;
    *set = NULL;
    if (!found)
        return false;
    const Snapshot *frame = &decoder_state(player->decoder)->snapshot;
    const size_t rest = decoder_state(player->decoder)->unread_bytes;
    const Buffer bytes = {player->bytes.data + player->bytes.length - rest, rest, rest};
    const SamplesFound result = sample_decoder_decode(&samples->decoder, &bytes,
                                                      player->bytes.data[0] == 0, frame->timestamp);
    const double overlap = fmin(frame->timestamp, samples->period.last) -
                           fmax(frame->timestamp - frame->interval, samples->period.first);
    const double seconds = player_role(player) == FRAME_INTERVAL ? fmax(overlap, 0) : 0;
    samples->recorded_seconds += seconds;
    samples->damaged |= result == FRAME_SAMPLES_DAMAGED;
    if (result != FRAME_HAS_SAMPLES)
        return true;
    SampleSet *decoded = &samples->decoder.set;
    if (seconds > 0 || samples->sampled_seconds == 0) {
        samples->sampled.last = fmin(frame->timestamp, samples->period.last);
        if (samples->sampled_seconds == 0)
            samples->sampled.first = samples->sampled.last - seconds;
    }
    samples->sampled_seconds += seconds;
    keep_period(decoded, samples->period);
    if (seconds == 0)
        decoded->lost = 0;
    if (seconds > 0 || decoded->count > 0 || decoded->jit_name_count > 0)
        *set = decoded;
    return true;
}

const Snapshot *sample_player_snapshot(const SamplePlayer *samples) {
    return decoder_snapshot(samples->player.decoder, 0);
}

double sample_player_progress(const SamplePlayer *samples) {
    const FrameRange frames = samples->frames;
    return (double)(samples->player.number - frames.first + 1) /
           (double)(frames.last - frames.first + 1);
}
