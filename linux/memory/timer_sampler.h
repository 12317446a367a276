/* A thread that takes timer samples of busy processes, and passes them to their two users: each
 * process's Stalls, for the memory-wait estimate, and the LeafSamples, for history. None of these
 * calls waits for a process or for the calibration. */
#pragma once

#include "memory/stalls.h"
#include "model/event.h"
#include "profile/leaf_samples.h"

typedef struct TimerSampler TimerSampler;

typedef struct {
    bool estimates; /* Judge the samples. The first such request starts the calibration. */
    bool leaves;    /* Pass the samples on to its LeafSamples. */
    /* Whether to keep the samples of every process, if they come at no extra cost. */
    bool everyone;
    PidList busy;      /* The processes to sample, with the busiest first. */
    PidList uncovered; /* Those of them that may have busy threads without samples. */
} TimerRequest;

typedef struct {
    StallCounts counts;
    /* The share of the interval for which samples have been read, and the CPU time that they stand
     * for. It is 0 if the process was not being sampled. */
    double covered_share, sampled_seconds;
    Notes refusal; /* Why it cannot be sampled; or empty. */
} StallReading;

TimerSampler *timer_sampler_open(uint64_t cache_bytes);
void timer_sampler_close(TimerSampler *sampler);

/* It belongs to the sampler. */
LeafSamples *timer_sampler_leaves(TimerSampler *sampler);

/* It takes over the lists. */
void timer_sampler_request(TimerSampler *sampler, TimerRequest request);
/* Has it read its samples now, since they will be asked for soon. */
void timer_sampler_wake(TimerSampler *sampler);

/* Changes `status` if the calibration has failed. */
void timer_sampler_status(TimerSampler *sampler, Event *status);
/* Of a process, or of one of its threads if `tid` is not 0. */
StallReading timer_sampler_read(TimerSampler *sampler, pid_t pid, pid_t tid);
void timer_sampler_end_interval(TimerSampler *sampler);
