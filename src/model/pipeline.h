/* Top-down analysis: what became of a pipeline's slots, for each design of core that can say. */
#pragma once

#include "model/event.h"

/* Recordings hold these numbers, so a new one goes last. */
typedef enum {
    PIPELINE_NONE,
    PIPELINE_HASWELL,
    PIPELINE_SKYLAKE,
    PIPELINE_ICE_LAKE,
    PIPELINE_GOLDEN_COVE,
    PIPELINE_LION_COVE,
    PIPELINE_GRACEMONT,
    PIPELINE_CRESTMONT,
    PIPELINE_SKYMONT,
    PIPELINE_ZEN_4,
    PIPELINE_ZEN_5,
    PIPELINE_NEOVERSE_V1,
    PIPELINE_NEOVERSE_N2_EARLY,
    PIPELINE_NEOVERSE_N2,
    PIPELINE_NEOVERSE_V2,
    PIPELINE_NEOVERSE_N3,
    PIPELINE_NEOVERSE_V3,
    PIPELINE_COUNT,
} PipelineId;

typedef enum {
    SHARE_NONE,
    SHARE_RETIRING,
    SHARE_BAD_SPECULATION,
    SHARE_FRONTEND,
    SHARE_BACKEND,
    SHARE_MEMORY,
    SHARE_COUNT,
} Share;

enum {
    PIPELINE_EVENTS = EVENT_BUILTIN_COUNT - EVENT_TOPDOWN,
    PIPELINE_FIRST_MEMORY_EVENT = EVENT_TOPDOWN_MEMORY - EVENT_TOPDOWN,
};

#define EVENTS_TOPDOWN EVENTS_FROM(EVENT_TOPDOWN, EVENT_TOPDOWN_MEMORY)
#define EVENTS_TOPDOWN_MEMORY EVENTS_FROM(EVENT_TOPDOWN_MEMORY, EVENT_BUILTIN_COUNT)

typedef struct {
    const char *name; /* For the formulas. NULL for a place that is not used. */
    uint64_t code;
    const char *sysfs_name; /* The event that the PMU must list in sysfs; or NULL. */
    bool rare;              /* A short loop may not make it count. */
} PipelineEvent;

typedef enum {
    CAVEAT_NONE,
    CAVEAT_SIBLING, /* Slots that the core's other thread used are taken for backend stalls. */
    CAVEAT_MEMORY,  /* The memory share has only the stalls that miss the core's last cache. */
} PipelineCaveat;

typedef struct {
    const char *name;
    PipelineEvent events[PIPELINE_EVENTS];
    const char *slots;
    /* From 0 to 1. They name the events, slots, retiring, speculation, frontend and backend. */
    const char *shares[SHARE_COUNT];
    PipelineCaveat doubt;
} Pipeline;

extern const Pipeline pipeline_table[PIPELINE_COUNT];
