/* The frames of a recording, which may be damaged, cut short, or still being written. */
#pragma once

#include "history/frame_source.h"

/* `path` must outlast it. It never writes to the file, nor locks it. */
FrameSource *recording_reader_open(const char *path, Error *error);
void recording_reader_close(FrameSource *source);
