/* Replays the records in order of time, so that each sample is traced under the name that its
 * thread had, and through what was mapped, when it was taken. */
#pragma once

#include "proc/procfs.h"
#include "profile/ring_record.h"

/* Past this many bytes of samples that wait for names, new ones are lost. */
enum { TIMELINE_BACKLOG_MAX = 48 << 20 };

typedef struct {
    Tracer tracer;
    ProfileTarget target;
    ProfileRequest request;
    Procfs *procfs; /* For threads that the records do not introduce. It may be NULL. */
    size_t ring_count;
    Map processes, threads; /* By their IDs. */
    Map targets;            /* The processes that were met. */
    uint32_t serial;
    uint32_t round;
    uint32_t gaps;            /* How often records were lost. */
    bool thinned;             /* Only some of the switches are sampled. */
    bool sees_strangers;      /* Events on the CPUs also sample processes that are not wanted. */
    uint64_t last_retired_id; /* Events up to this ID are being replaced. */
    uint64_t forks;           /* Threads and processes that have started. */
    uint64_t weight;          /* Of the samples that were taken in. */
    uint64_t lost;
} Timeline;

void timeline_init(Timeline *timeline, const ProfileRequest *request, Procfs *procfs,
                   size_t ring_count);
void timeline_free(Timeline *timeline);

/* Introduces a thread that is sampled from `now` on, which is on the records' clock. */
void timeline_meet(Timeline *timeline, pid_t pid, pid_t tid, uint64_t now);
/* Whether the records tell of a process, as they do of one that a sampled thread has started. */
bool timeline_knows(const Timeline *timeline, pid_t pid);
/* Appends those processes. */
void timeline_list_processes(const Timeline *timeline, PidList *processes);
/* Asks for the memory maps of the processes that were met, now that all their threads are sampled.
 */
void timeline_want_maps(Timeline *timeline);

void timeline_apply(Timeline *timeline, const RingRecord *record, size_t ring);

/* Books the time off the CPUs until `now`, and forgets threads that have ended. */
void timeline_end_round(Timeline *timeline, uint64_t now);
/* Books all that is still held back, and forgets every thread. */
void timeline_flush(Timeline *timeline);
