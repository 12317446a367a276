/* The feed that measures this machine, or reads a copy of /proc. */
#pragma once

#include "model/feed.h"
#include "platform/events.h"

typedef struct {
    const char *proc_root; /* NULL for the real /proc. It must last. */
    Scope scope;
    bool no_counters;
} LiveOptions;

/* It raises the limit on descriptors, so fork first. */
Feed *live_feed_open(LiveOptions options, Error *error);

/* These take only a feed that the above has made. */

Pmu *live_feed_pmu(Feed *feed);

/* Starts system-wide counting, until the next want(). Its CountingSupport then says how that went.
 */
void live_feed_try_system_wide(Feed *feed);

/* Counts the events now needed on a process that has yet to exec, and on all its descendants. */
void live_feed_count_command(Feed *feed, int32_t pid);
/* The same for one of many runs. It takes the place of the run before. */
void live_feed_count_run(Feed *feed, int32_t pid, EventSet events);
/* Puts those counts into the totals of `summary`. */
void live_feed_sum_command(Feed *feed, Task *summary);
