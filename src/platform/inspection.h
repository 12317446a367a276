/* Reads about one process in a thread of its own, since that can take seconds or block. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"
#include "model/request.h"

/* `proc_root` is NULL for the real /proc, and must last. Failures come from inspection_take(). */
Inspection *inspection_start(const char *proc_root, TaskKey process, InspectionTopic topic);

/* Adds the lines that have come since the last call. It never waits. */
InspectionState inspection_take(Inspection *inspection, StringList *lines, Error *error);

/* Never waits for a read that is stuck. */
void inspection_close(Inspection *inspection);
