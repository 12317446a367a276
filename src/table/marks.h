/* The tasks that the user has tagged or collapsed. A mark belongs to a PID and a start time, so a
 * reused PID has none. */
#pragma once

#include "base/map.h"
#include "model/snapshot.h"

typedef enum { MARK_TAGGED, MARK_COLLAPSED, MARK_KIND_COUNT } MarkKind;

/* Zero-initialise it. */
typedef struct {
    Map sets[MARK_KIND_COUNT];
} Marks;

bool marks_has(const Marks *marks, MarkKind kind, const Task *task);
void marks_set(Marks *marks, MarkKind kind, const Task *task, bool marked);
void marks_clear(Marks *marks, MarkKind kind);

/* Forgets the tasks that are no longer there. */
void marks_prune(Marks *marks, const Snapshot *snapshot);
void marks_free(Marks *marks);
