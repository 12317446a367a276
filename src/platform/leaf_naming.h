/* Finds the functions of the samples that Needs.leaf_samples keeps. A child process reads the
 * programs, since that can block or crash. */
#pragma once

#include "model/feed.h"

typedef struct LeafNaming LeafNaming;

/* Starts on each location of `table` that has a `jit_id`. NULL if there is none, or no child can be
 * started. */
LeafNaming *leaf_naming_start(Feed *live, const StackTable *table);
/* Waits until `deadline` on the steady clock at most. Returns a set that has only `jit_names`, and
 * belongs to `naming`; or NULL if it is not ready yet. */
const SampleSet *leaf_naming_wait(LeafNaming *naming, double deadline);
/* It accepts NULL. */
void leaf_naming_close(LeafNaming *naming);
