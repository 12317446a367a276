/* The SampleSet that is being filled. */
#pragma once

#include "runtimes/reader.h"

typedef struct {
    SampleSet *set;
    uint64_t number; /* Counts the sets, from 1. */
    Map tasks;       /* Each thread's latest index in the set's `tasks`, by its ID. */
} OpenSet;

void open_set_init(OpenSet *open);
void open_set_free(OpenSet *open);
/* Hands over the set, and starts another. */
SampleSet *open_set_take(OpenSet *open);

/* Whether a sample of that weight is to be added. If the set is full, this counts it as lost. */
bool open_set_accepts(OpenSet *open, Weight weight);
/* `time` is in nanoseconds. */
void open_set_add(OpenSet *open, const SampledTask *task, Sample sample, uint64_t time);

/* These return stacks of the set's table. */
const Stack *open_set_push(OpenSet *open, const Stack *caller, Location location);
/* Leaves out the frames before `first`. If it is `cut` or too deep, it starts with MARKER_CUT. */
const Stack *open_set_intern(OpenSet *open, const FrameList *frames, size_t first, bool cut);
