/* Processes that both began and ended in the last interval, as one row for each name and parent. */
#pragma once

#include "table/groups/group.h"
#include "table/tree.h"

/* Zero-initialise it. */
typedef struct {
    GroupTotals grouping;
    TaskList brief;
    Map by_pid;
    Buffer name;
    Tree spare;
} Folds;

/* Replaces their rows by those of groups, which last until the next call. Parents that are brief
 * too count as one if they fold together. */
void folds_apply(Folds *folds, Tree *tree, const Snapshot *snapshot);

void folds_free(Folds *folds);
