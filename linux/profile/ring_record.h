/* The records that the kernel writes into a sampling ring. */
#pragma once

#include "stacks/unwinder.h"

#include <linux/perf_event.h>

/* The fields that every sample has. Events also set `sample_id_all`. They may add PERF_SAMPLE_ADDR
 * and PERF_SAMPLE_PERIOD, then the call chain, and then the user's registers and stack. */
#define RECORD_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID)

typedef enum {
    RECORD_IGNORED,
    RECORD_SAMPLE,
    RECORD_MAPPING,
    RECORD_FORK,
    RECORD_RENAME,
    RECORD_EXEC,
    RECORD_THREAD_EXIT,
    RECORD_SWITCH_IN,
    RECORD_SWITCH_TO_SLEEP,
    RECORD_SWITCH_PREEMPTED,
    RECORD_LOST,         /* Records of any kind, for want of room. */
    RECORD_LOST_SAMPLES, /* By the hardware. */
    RECORD_THROTTLE,
} RecordKind;

typedef struct {
    RecordKind kind;
    uint32_t pid, tid; /* The thread that it is about. */
    uint64_t time;
    uint64_t event_id; /* Of the descriptor that the event was inherited from. */
    union {
        struct {
            RawSample raw;
            uint64_t period; /* 0 unless the event asks for it. */
        } sample;
        Mapping mapping;
        struct {
            uint32_t pid, tid;
        } parent;
        char name[16];
        uint64_t lost;
    };
} RingRecord;

/* Parses the first record, and returns its size: 0 if `bytes` does not start with a whole one.
 * `sample_type` is the event's. */
size_t ring_record_parse(const char *bytes, size_t length, uint64_t sample_type,
                         RingRecord *record);

/* Turns off every kind of record but samples. */
void ring_record_samples_only(struct perf_event_attr *attributes);
