/* A recording: one SQLite file, with a row for each frame, compressed by zstd.
 *
 * Frames are added in transactions, so whatever stops the recorder leaves those of the last commit.
 * The journal exists only during one, so the file can be copied alone and read without any right
 * to write. A reader holds its lock for one frame at a time. A recorder holds flock() throughout,
 * which keeps out a second. */
#pragma once

#include "history/encoder.h"
#include "history/frame_source.h"

enum { RECORDING_VERSION = 1 };

typedef struct Store Store;

typedef enum { STORE_READ, STORE_RECORD } StoreMode;

/* What --keep allows. Each is 0 for no limit. */
typedef struct {
    double seconds;
    uint64_t bytes;
} KeepLimit;

/* Sets the one of the two that the text gives. */
bool keep_limit_parse(const char *text, KeepLimit *keep, Error *error);

/* For recording it makes the file if need be. It leaves one that is not a recording untouched. */
Store *store_open(const char *path, StoreMode mode, KeepLimit keep, Error *error);
FrameSource *store_frames(Store *store);

/* The frame is committed with the next that comes a second or more after the last commit. */
bool store_add(Store *store, const Scene *scene, Error *error);

/* Commits what is left. */
bool store_close(Store *store, Error *error);
