#include "model/event.h"

#include "base/alloc.h"

#define BIT(name) ((EventSet)1 << EVENT_##name)

/* A CPU has four to eight counters, and a group that needs more than are free never runs. */
#define EVENT_GROUPS(GROUP)                                                                        \
    GROUP("core", BIT(CYCLES) | BIT(INSTRUCTIONS))                                                 \
    GROUP("L1D reads", BIT(L1D_READS) | BIT(L1D_READ_MISSES))                                      \
    GROUP("L1D writes", BIT(L1D_WRITES) | BIT(L1D_WRITE_MISSES))                                   \
    GROUP("branches", BIT(BRANCHES) | BIT(BRANCH_MISSES))                                          \
    GROUP("cache", BIT(CACHE_REFS) | BIT(CACHE_MISSES))                                            \
    GROUP("top-down", EVENTS_FROM(EVENT_TOPDOWN, EVENT_TOPDOWN + 4))                               \
    GROUP("more top-down", EVENTS_FROM(EVENT_TOPDOWN + 4, EVENT_TOPDOWN_MEMORY))                   \
    GROUP("memory share", EVENTS_FROM(EVENT_TOPDOWN_MEMORY, EVENT_BUILTIN_COUNT))

#define CHECK(name, members)                                                                       \
    _Static_assert(__builtin_popcountll((uint64_t)(members)) <= GROUP_EVENTS_MAX,                  \
                   name " has too many members");
EVENT_GROUPS(CHECK)

#define ROW(name, members) (members),
static const EventSet event_group_table[] = {EVENT_GROUPS(ROW)};

EventSet events_with_groups(EventSet events) {
    for (size_t i = 0; i < LENGTH(event_group_table); i++)
        if (events & event_group_table[i])
            events |= event_group_table[i];
    return events;
}
