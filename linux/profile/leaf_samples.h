/* The samples that the live screen keeps in history by default: a few of the timer samples of
 * memory/timer_sampler.c, each with the place in a file where it landed and no callers.
 *
 * No program is read for them. A sample's location has only a `jit_id`, and leaf_naming.c finds the
 * function for that once someone asks for the profile. */
#pragma once

#include "model/samples.h"
#include "proc/procfs.h"
#include "profile/ring_record.h"

typedef struct LeafSamples LeafSamples;

/* Where the code of a `jit_id` was. */
typedef struct {
    uint64_t id;
    TaskKey process;
    char *path;
    FileIdentity identity;
    uint64_t address, offset; /* In the process, and in the file. */
    uint64_t mapped_by;       /* A time at which the file was mapped, as in a Mapping. */
} LeafCode;

LeafSamples *leaf_samples_open(void);
void leaf_samples_close(LeafSamples *leaves);

/* These two are for the thread that reads the rings. It offers every record of a pass, and then
 * ends the pass, which can block on a process's memory map. `period` is in seconds. */
void leaf_samples_offer(LeafSamples *leaves, const RingRecord *record, double period);
void leaf_samples_end_pass(LeafSamples *leaves, Procfs *procfs, bool whole_machine);

/* Any thread may call these two. */

/* Moves the sets so far to the end of `sets`. */
void leaf_samples_take(LeafSamples *leaves, SampleSets *sets);
/* False if the mapping has been forgotten. The caller frees `code->path`. */
bool leaf_samples_find(LeafSamples *leaves, uint64_t id, LeafCode *code);
