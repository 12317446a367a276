/* A player decodes the frames of a source in order. It skips damaged frames, and notes the breaks,
 * such as gaps and reboots, between one frame and the next. */
#pragma once

#include "history/decoder.h"
#include "history/frame_source.h"

/* What the next frame is compared with, to find breaks. */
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
    Breaks breaks;  /* Between that frame and the interval before it. */
    Breaks unshown; /* Breaks that are still to be reported with the next interval. */
    uint64_t lost;  /* Frames that have been passed over for damage. */
    PreviousFrame last;
    Buffer bytes;
} Player;

/* `events` is as for decoder_open(). */
void player_open(Player *player, FrameSource *source, const Events *events);
void player_close(Player *player);

FrameRole player_role(const Player *player);

/* Moves to the next frame that can be decoded, up to number `last`. */
bool player_step(Player *player, int64_t last);
/* Moves to the first frame from `number` to `last` that can be decoded. */
bool player_go(Player *player, int64_t number, int64_t last);
/* Moves to the latest interval from `first` to `number` that can be decoded. */
bool player_go_back(Player *player, int64_t number, int64_t first);
