/* Adds frames to the recording at a path, whatever happens to the file that is there. */
#pragma once

#include "history/frame_summary.h"
#include "history/store/tables.h"

typedef struct RecordingWriter RecordingWriter;

/* A frame that is yet to be encoded, since only the writer knows if it must be a whole one. */
typedef struct {
    double steady_time, calendar_time;
    FrameSummary summary;
    /* Gives the frame's bytes. `whole` says whether it must be whole, and then whether it is. */
    const Buffer *(*encode)(const void *context, bool *whole);
    const void *context;
} NewFrame;

/* `path` must outlast it. */
RecordingWriter *recording_writer_open(const char *path, KeepLimit keep, Error *error);

/* The frame is committed with the next that comes a second or more after the last commit. After a
 * failure the writer can only be closed. */
bool recording_writer_add(RecordingWriter *writer, const NewFrame *frame, Error *error);

/* Commits what is left. */
bool recording_writer_close(RecordingWriter *writer, Error *error);
