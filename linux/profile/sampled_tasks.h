/* Applies the records of the rings in order of time, so that each sample is unwound through what
 * its process had mapped, and gets the name that its thread had, when it was taken. A task is
 * forgotten when it ends. */
#pragma once

#include "model/needs.h"
#include "proc/procfs.h"
#include "profile/lock_releases.h"
#include "profile/ring_record.h"

typedef struct {
    Unwinder unwinder;
    LockReleases releases;
    bool follows_forks, one_thread;
    Procfs *procfs; /* For threads that no record introduces. It may be NULL. */
    size_t ring_count;
    Map processes, threads; /* By their IDs. */
    uint32_t serial;        /* Of the last ProgramKey. */
    uint32_t round;
    uint32_t gaps, swept_gaps;  /* How often records were lost: so far, and by the last sweep. */
    bool thinned;               /* Only some of the switches are sampled. */
    bool samples_all_processes; /* Events on the CPUs sample other processes than ours too. */
    uint64_t last_retired_id;   /* The events up to this ID are being replaced. */
    uint64_t forks;             /* The threads and processes that have started. */
    uint64_t weight;            /* Of the samples that were kept. */
    uint64_t lost;
} SampledTasks;

void sampled_tasks_init(SampledTasks *tasks, const SamplingRequest *request, Procfs *procfs,
                        size_t ring_count);
void sampled_tasks_free(SampledTasks *tasks);

/* Introduces a thread that is sampled from `now` on, in nanoseconds. */
void sampled_tasks_add_thread(SampledTasks *tasks, pid_t pid, pid_t tid, uint64_t now);
/* Whether the process was introduced, or started by one that is sampled. */
bool sampled_tasks_knows(const SampledTasks *tasks, pid_t pid);
/* Requests the memory maps of the processes, now that all their threads are sampled. */
void sampled_tasks_request_maps(SampledTasks *tasks);

/* A RecordVisitor. */
void sampled_tasks_apply(void *context, const RingRecord *record, size_t ring);

/* Adds the time off the CPUs until `now`, and forgets the threads that have ended. */
void sampled_tasks_end_round(SampledTasks *tasks, uint64_t now);
/* Evicts the code that no process has had mapped for some sweeps. */
void sampled_tasks_sweep(SampledTasks *tasks);
/* Adds all the time that is still kept back, and forgets every thread. */
void sampled_tasks_flush(SampledTasks *tasks);
