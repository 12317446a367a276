/* The functions that read each source of model/task_fields.h into a task's record. */
#pragma once

#include "proc/task_files.h"

/* Returns 0 or a negative errno value: -ESRCH for a text that is not whole, and -EAGAIN if the
 * result will come later. For a PER_PROCESS source, `entry` is the process. */
typedef int SourceReader(TaskFiles *files, Entry *entry);

/* In the order in which they are called. NULL for a source that a probe or the threads give. */
extern SourceReader *const source_readers[SOURCE_COUNT];
