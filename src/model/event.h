/* Something that perf can count, as it is encoded on this machine. */
#pragma once

#include "model/value.h"

#include <stddef.h>

/* The built-in events. Events that the user adds are numbered after them. */
typedef enum {
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_L1D_READS,
    EVENT_L1D_READ_MISSES,
    EVENT_L1D_WRITES,
    EVENT_L1D_WRITE_MISSES,
    EVENT_BRANCHES,
    EVENT_BRANCH_MISSES,
    EVENT_CACHE_REFS,
    EVENT_CACHE_MISSES,
    EVENT_FRONTEND_STALLS,
    EVENT_BACKEND_STALLS,
    EVENT_L2_MISSES,
    EVENT_LLC_READ_MISSES,
    EVENT_DTLB_READ_MISSES,
    EVENT_NAMED_COUNT,
    /* Three groups of four, whose meanings are those of each core type's Pipeline. The first two
     * give top-down level 1, and the third the memory share. */
    EVENT_TOPDOWN = EVENT_NAMED_COUNT,
    EVENT_TOPDOWN_MEMORY = EVENT_TOPDOWN + 8,
    EVENT_BUILTIN_COUNT = EVENT_TOPDOWN + 12,
} EventId;

/* Bit i stands for event i. */
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 EventSet __attribute__((aligned(8)));
enum { EVENT_MAX = EVENT_BUILTIN_COUNT + 49 };
#else
typedef uint64_t EventSet;
enum { EVENT_MAX = 64 };
#endif

/* The events from `first` up to, but without, `end`. */
#define EVENTS_FROM(first, end) (((EventSet)1 << (end)) - ((EventSet)1 << (first)))

enum {
    EVENT_SPEC_MAX = 255, /* Bytes. */
    GROUP_EVENTS_MAX = 8,
    CORE_TYPES_MAX = 4,
    ALL_CORE_TYPES = (1 << CORE_TYPES_MAX) - 1,
    EVENT_PRECISE_MOST = 4, /* `:P`: as precise as the CPU allows. */
};

typedef uint8_t CoreTypes; /* Bit i stands for core type i. */
_Static_assert(EVENT_MAX <= 8 * sizeof(EventSet), "an EventSet has a bit for each event");
_Static_assert(CORE_TYPES_MAX <= 8 * sizeof(CoreTypes), "a CoreTypes has a bit for each type");

typedef enum { SCOPE_WIDEST, SCOPE_USER, SCOPE_USER_KERNEL } Scope;

typedef struct {
    uint32_t type;
    uint64_t config, config1, config2;
} EventCode;

typedef struct {
    char name[EVENT_SPEC_MAX +
              1];      /* The spec as typed; for a built-in event, its name in upper case. */
    char meaning[160]; /* What it counts on this CPU or, if it is missing, why. */
    Notes notes;       /* Why it is missing for every process, or NOTE_APPROXIMATE, or empty. */
    EventCode codes[CORE_TYPES_MAX];
    CoreTypes counted_on; /* The core types that have it. Only their codes are opened. */
    CoreTypes runs_on; /* Every core type. Just bit 0 if one code serves them all, as for software
                          events. */
    bool exclude_user, exclude_kernel, exclude_hypervisor;
    bool exclude_host;
    bool include_guest; /* Asked for, or because its PMU refuses every exclusion. */
    uint8_t precise;    /* 0 to 3, or EVENT_PRECISE_MOST. It matters only for sampling. */
    uint8_t pipelines[CORE_TYPES_MAX]; /* For EVENT_TOPDOWN: each core type's PipelineId. */
} Event;

/* The events in use, by number. */
typedef struct {
    Event items[EVENT_MAX];
    size_t count;
    /* The estimate that stands in for cache events. Only its notes and meaning are used. */
    Event memory_wait;
} Events;

/* An event that can be named. */
typedef struct {
    const char *spec;
    const char *source; /* "hardware", "cache", "software", or the PMU's name. */
    const char *description;
} EventListing;

/* The strings last for the call only. */
typedef void EventVisitor(void *context, const EventListing *listing);

static inline EventSet event_bit(size_t event) {
    return (EventSet)1 << event;
}

/* The number of the lowest event of a set that is not empty. */
static inline size_t events_first(EventSet events) {
    return (uint64_t)events ? (size_t)__builtin_ctzll((uint64_t)events)
                            : 64 + (size_t)__builtin_ctzll((uint64_t)(events >> 32 >> 32));
}

static inline size_t events_count(EventSet events) {
    const uint64_t high = (uint64_t)(events >> 32 >> 32);
    return (size_t)__builtin_popcountll((uint64_t)events) +
           (high ? (size_t)__builtin_popcountll(high) : 0);
}

/* Adds the other members of each one's group. A group is counted together, so that its ratios hold
 * even while counters are shared. Its lowest event leads it. */
EventSet events_with_groups(EventSet events);

/* The lowest event of a set, with those of its group that are in the set too. */
static inline EventSet events_first_group(EventSet events) {
    return events_with_groups(events & -events) & events;
}

/* Those that are not missing for every process. */
static inline EventSet events_countable(const Events *events) {
    EventSet countable = 0;
    for (size_t i = 0; i < events->count; i++)
        countable |= events->items[i].notes & NOTES_MISSING ? 0 : event_bit(i);
    return countable;
}

/* Whether the machine has no event for cache misses, so that their estimate is to stand in. */
static inline bool events_lack_misses(const Events *events) {
    return events->items[EVENT_L1D_READ_MISSES].notes & events->items[EVENT_CACHE_MISSES].notes &
           NOTE_UNSUPPORTED;
}

static inline const char *scope_name(Scope scope) {
    return scope == SCOPE_USER_KERNEL ? "user+kernel" : "user";
}

/* The modes that the event is counted in: "user", "kernel" or "user+kernel". */
static inline const char *event_scope_name(const Event *event) {
    if (event->exclude_user)
        return "kernel";
    return scope_name(event->exclude_kernel ? SCOPE_USER : SCOPE_USER_KERNEL);
}
