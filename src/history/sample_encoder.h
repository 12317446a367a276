/* Writes an interval's samples at the end of its frame. A stretch names each location, stack and
 * thread once. Only names are written: a sample's registers and stack bytes never reach the model.
 */
#pragma once

#include "history/wire.h"
#include "model/snapshot.h"

/* Zero-initialise it. */
typedef struct {
    Packer packer; /* It numbers its texts separately, since older releases skip the samples. */
    StackTable table;
    Map task_index;
    size_t task_count;
    const SampleSet *latest; /* A reference, for the state of an interval that has no set. */
} SampleEncoder;

/* Appends the snapshot's samples of that run to `frame`. If the snapshot is selective, those of
 * processes that it does not list are left out. Call it for every frame. */
void sample_encoder_add(SampleEncoder *encoder, const Snapshot *snapshot, uint32_t run, bool whole,
                        Buffer *frame);
void sample_encoder_free(SampleEncoder *encoder);
