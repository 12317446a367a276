/* Which functions changed, from a profile of each run. They are matched by name, since the two
 * sides are usually different files, and compared by their own weight in each run. */
#pragma once

#include "base/text_index.h"
#include "model/profile.h"
#include "table/compare/change.h"

typedef struct {
    double latest[SIDE_COUNT]; /* In the round that is under way. */
    PairedValues values;
} FunctionWeights;

/* Zero-initialise it. Weights are in seconds if `timed`, and otherwise in events. */
typedef struct {
    char *event; /* What was sampled; NULL if nothing was. */
    bool timed, off_cpu;
    size_t rounds;
    TextIndex names;
    FunctionWeights *weights; /* By the number of the name. */
    size_t capacity;
    /* Set by function_changes_conclude(): the functions that have enough weight to be tested. The
     * significant ones come first, and then the largest changes. */
    Change *changes;
    size_t count;
} FunctionChanges;

void function_changes_add(FunctionChanges *functions, Side side, const Profile *profile);
/* Call it when both sides have been added. */
void function_changes_end_round(FunctionChanges *functions);
void function_changes_conclude(FunctionChanges *functions);
void function_changes_free(FunctionChanges *functions);
