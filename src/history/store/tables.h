/* The tables of a recording, and every change to them. docs/file-format.md describes them. */
#pragma once

#include "history/store/database.h"

/* What --keep allows. Each is 0 for no limit. */
typedef struct {
    double seconds;
    uint64_t bytes;
} KeepLimit;

/* The newest frame of a recording. */
typedef struct {
    int64_t number;  /* 0 if there is none. */
    int64_t start;   /* The number of its stretch's first frame. */
    double recorded; /* Seconds for which recorders had run by then, by their steady clocks. */
} RecordingEnd;

/* Makes the tables that the file lacks, and finds its end, but for `start`. */
SqlResult tables_prepare(Database *database, RecordingEnd *end);

/* Adds a compressed frame as the new end. `time` is in seconds since 1970. */
SqlResult tables_add(Database *database, RecordingEnd end, double time, Buffer *data);

/* Replaces the compressed summaries of the stretch that begins with frame `start`. */
SqlResult tables_set_summaries(Database *database, int64_t start, Buffer *data);

/* Drops the oldest stretches that pass a limit, but never the newest, and commits. */
SqlResult tables_trim_and_commit(Database *database, RecordingEnd end, KeepLimit keep);
