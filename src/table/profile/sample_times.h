/* When each sample of a profile was taken, so that a range of them can be seen alone. */
#pragma once

#include "model/samples.h"

/* Past this many, a random half is dropped, and each of the rest stands for twice its weight. */
enum { SAMPLE_TIMES_MAX = 200000 };

typedef struct {
    double time;
    Weight weight;
    const Stack *node; /* Of the builder's table. */
} TimedSample;

/* Zero-initialise it, and free `items`. */
typedef struct {
    TimedSample *items;
    size_t count, capacity;
    unsigned halvings;
    uint64_t random;
} SampleTimes;

void sample_times_add(SampleTimes *times, TimedSample sample);
/* The weight that a kept sample stands for. Its count of samples stays the true one. */
Weight sample_times_weight(const SampleTimes *times, const TimedSample *sample);
