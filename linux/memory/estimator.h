/* A helper thread that calibrates, takes timer samples, reads the code that they land in, and keeps
 * the Stalls of each process. None of these calls waits for a process or for the calibration. */
#pragma once

#include "memory/stalls.h"
#include "model/event.h"
#include "profile/leaf_samples.h"

typedef struct Estimator Estimator;

typedef struct {
    bool estimates; /* Judge the samples. The first such order starts the calibration. */
    bool leaves;    /* Pass the samples on to its LeafSamples. */
    /* Whether to keep the samples of every process, if they come at no extra cost. */
    bool everyone;
    PidList busy;      /* The processes to sample, with the busiest first. */
    PidList uncovered; /* Those of them that may have busy threads without samples. */
} EstimatorOrders;

typedef struct {
    StallCounts counts;
    /* The share of the interval for which samples have been read, and the CPU time that they stand
     * for. It is 0 if the process was not being sampled. */
    double covered_share, sampled_seconds;
    Notes refusal; /* Why it cannot be sampled; or empty. */
} StallReading;

Estimator *estimator_open(uint64_t cache_bytes);
void estimator_close(Estimator *estimator);

/* It belongs to the estimator. */
LeafSamples *estimator_leaves(Estimator *estimator);

/* It takes over the lists. */
void estimator_order(Estimator *estimator, EstimatorOrders orders);
/* Has it read its samples now, since they will be asked for soon. */
void estimator_wake(Estimator *estimator);

/* Changes `status` if the calibration has failed. */
void estimator_status(Estimator *estimator, Event *status);
/* Of a process, or of one of its threads if `tid` is not 0. */
StallReading estimator_read(Estimator *estimator, pid_t pid, pid_t tid);
void estimator_end_interval(Estimator *estimator);
