/* A time in a recording when far more of something was used than usual, and who used it. */
#pragma once

#include "model/task.h"

typedef enum {
    INCIDENT_CPU,
    INCIDENT_MEMORY,
    INCIDENT_DISK,
    INCIDENT_NETWORK,
    INCIDENT_THROTTLED,
    INCIDENT_OOM_KILL,
    INCIDENT_KIND_COUNT,
} IncidentKind;

/* The processes of one name that caused an incident. */
typedef struct {
    int32_t pid; /* Of the one with the largest share. */
    CommText comm;
    size_t count;
    double percent; /* Their share of the use above the usual. */
} Culprit;

typedef struct {
    char *name;
    double percent; /* Its own code's share of the culprits' samples. */
} IncidentFunction;

enum { CULPRITS_MAX = 5, INCIDENT_FUNCTIONS_MAX = 3 };

typedef struct {
    IncidentKind kind;
    double from, to; /* Seconds since 1970. */
    /* The frames from which the culprits come: all, or those around the peak of a long incident. */
    int64_t first_frame, last_frame;
    /* CPU time is 100 for each core, memory is in bytes, and traffic in bytes a second. For OOM
     * kills the peak is their number. */
    Value peak;
    double usual;
    double severity; /* 1 for the least that counts as an incident. */
    Culprit culprits[CULPRITS_MAX];
    size_t culprit_count;
    bool has_stacks;  /* The recording kept them at that time. */
    uint64_t samples; /* Of the culprits. */
    IncidentFunction functions[INCIDENT_FUNCTIONS_MAX];
    size_t function_count;
} Incident;

typedef struct {
    Incident *items; /* The worst first. */
    size_t count, capacity;
    size_t omitted;  /* Lesser ones that are not listed. */
    double from, to; /* What the recording covers. */
    size_t gaps;
} IncidentList;
