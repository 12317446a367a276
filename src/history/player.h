/* Moving along a frame source: past damage, and noting where one frame does not continue the last.
 */
#pragma once

#include "history/decoder.h"
#include "history/frame_source.h"

/* What is remembered of a frame, to set the next against. */
typedef struct {
    bool known;
    double timestamp, uptime;
    uint64_t events;
} PreviousFrame;

typedef struct {
    FrameSource *source;
    FrameDecoder *decoder;
    int64_t number; /* Of the frame last read. */
    bool decoded;   /* The decoder holds that frame. */
    Breaks breaks;  /* Since the interval before it. */
    Breaks unshown; /* Those that no interval has been given yet. */
    uint64_t lost;  /* Frames that have been passed over for damage. */
    PreviousFrame last;
    Buffer bytes;
} Player;

/* `events` is as for decoder_open(). */
void player_open(Player *player, FrameSource *source, const Events *events);
void player_close(Player *player);

FrameRole player_role(const Player *player);

/* To the next frame that can be decoded, up to number `last`. */
bool player_step(Player *player, int64_t last);
/* To the first such frame from `number` to `last`. */
bool player_go(Player *player, int64_t number, int64_t last);
/* To the latest interval from `first` to `number`. */
bool player_go_back(Player *player, int64_t number, int64_t first);
