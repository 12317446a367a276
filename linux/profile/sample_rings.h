/* One ring buffer for each CPU, and the attributes that the kernel accepts on that CPU. An event
 * that is inherited cannot be mapped unless it is bound to a CPU. */
#pragma once

#include "events/perf_open.h"
#include "model/needs.h"
#include "proc/procfs.h"
#include "profile/ring_record.h"

typedef struct {
    int cpu;
    struct perf_event_attr attributes;
    int owner; /* A disabled event on the monitor itself, so that the ring outlasts any thread. */
    struct perf_event_mmap_page *page;
    size_t size;   /* Of the mapping. */
    bool was_full; /* The kernel reports what it dropped only when it next writes. */
} SampleRing;

typedef struct {
    uint64_t time;
    size_t offset, ring; /* The offset is in `bytes`. */
} CopiedRecord;

/* Zero-initialise it. */
typedef struct {
    SampleRing *items;
    size_t count, capacity;
    bool incomplete; /* Some CPU cannot sample the event. */
    uint8_t precise; /* The lowest level granted. */
    AccessSource accesses;
    uint64_t frequency;   /* Samples a second, at first. */
    int64_t clock_offset; /* Of our time namespace. It puts a record's time on the steady clock. */
    int program;          /* The BPF program that new events get; or 0. */

    Buffer bytes, later; /* Records that have been copied out, and room to move some of them. */
    CopiedRecord *records;
    size_t record_count, record_capacity;
} SampleRings;

typedef void RecordVisitor(void *context, const RingRecord *record, size_t ring);

/* Finds how each CPU can sample the event. Returns 0 if some can, or else a negative errno. */
int sample_rings_open(SampleRings *rings, const Event *event, const SamplingRequest *request,
                      size_t descriptor_limit);
int sample_rings_map(SampleRings *rings);
void sample_rings_close(SampleRings *rings);

enum { SAMPLE_CPUS_MAX = 8192 };

void sample_rings_find_cpus(bool online[SAMPLE_CPUS_MAX]);

/* Instead of opening and mapping all at once, adds a ring whose owner itself takes the samples. All
 * must have the same `sample_type`. Returns 0 or a negative errno value. */
int sample_rings_add(SampleRings *rings, const struct perf_event_attr *attributes, pid_t tid,
                     int cpu, size_t bytes);
/* The last ring takes its place. */
void sample_rings_remove(SampleRings *rings, size_t index);
/* Sets `clock_offset`. */
void sample_rings_find_clock(SampleRings *rings, Procfs *procfs);

/* Changes the attributes for new events, so that they give a runtime's reader what it has asked
 * for. Returns whether anything changed. */
bool sample_rings_serve_runtime(SampleRings *rings, const RuntimeStatus *status);

/* Empties the rings, and visits their records in order of time. The few that arrive meanwhile wait
 * for the next call. Returns whether this call found a ring full. */
bool sample_rings_drain(SampleRings *rings, RecordVisitor *visit, void *context);
