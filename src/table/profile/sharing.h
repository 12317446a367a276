/* Finds cache lines that threads of a process use at the same time. Two samples show that when they
 * are of one line, from different threads on different CPUs, and only moments apart.
 * Zero-initialise a Sharing. */
#pragma once

#include "model/data_profile.h"
#include "model/samples.h"

typedef struct {
    struct LineUse *recent; /* The last use of some lines, by a hash of the line. */
    Map lines;              /* Those that two threads have used at once. */
} Sharing;

/* The sample's access must have an exact address. Names are kept in `texts`. */
void sharing_add(Sharing *sharing, StackTable *texts, const SampledTask *task,
                 const Sample *sample);
/* Sets the profile's lines, in `arena`. `weight` is that of all samples. */
void sharing_build(const Sharing *sharing, uint64_t weight, Arena *arena, DataProfile *data);
void sharing_free(Sharing *sharing);
