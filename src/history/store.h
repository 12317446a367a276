/* A recording: one SQLite file, with a row for each frame, compressed by zstd.
 *
 * The layers are in store/. From the top: `reader` and `writer`; `tables`, the SQL that changes a
 * recording; `database`, which runs SQL; `vfs`, which joins SQLite to the `page_file`; and that
 * file's `commit_log`. */
#pragma once

#include "history/encoder.h"
#include "history/frame_source.h"
#include "history/store/tables.h"

typedef struct Store Store;

/* Sets the one of the two that the text gives. */
bool keep_limit_parse(const char *text, KeepLimit *keep, Error *error);

/* For recording it makes the file if need be. It leaves one that is not a recording untouched. */
Store *store_open(const char *path, StoreMode mode, KeepLimit keep, Error *error);
/* NULL unless it was opened for reading. */
FrameSource *store_frames(Store *store);

/* The frame is committed with the next that comes a second or more after the last commit. */
bool store_add(Store *store, const FrameInput *input, Error *error);

/* Commits what is left. */
bool store_close(Store *store, Error *error);
