/* The live feed: what measures a machine, as the engine sees it. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

typedef struct Feed Feed;

/* What a feed or a recording can count, and why it cannot count more. */
typedef struct {
    Scope scope;             /* Of every event that has no `:u` or `:k`. */
    Notes off;               /* Why no event is counted at all; or empty. */
    const char *obstacle;    /* Why no hardware event can be counted, in a few words; or NULL. */
    bool system_wide;        /* System-wide counting is on. */
    bool offers_system_wide; /* System-wide counting is known to work. */
    const char *system_wide_obstacle; /* Why it does not work, and the cure; or NULL. */
} CountingSupport;

typedef struct {
    /* Takes effect at once for all but deltas, which need two refreshes. */
    void (*want)(Feed *feed, const Needs *needs);
    /* Reads ahead what would make next() slow, until the steady clock passes `deadline`. Returns
     * whether more is left. It need not be called. */
    bool (*prepare)(Feed *feed, double deadline);
    /* Ends the interval, and measures it. */
    bool (*next)(Feed *feed, Error *error);
    /* The last interval, with all that has been read for it so far. When a call below has added to
     * it, this gives a new snapshot of the same interval. The caller gets no reference. */
    const Snapshot *(*snapshot)(Feed *feed);

    /* Reads sources that only some rows need, for a task of any snapshot of the last interval. */
    void (*fill)(Feed *feed, const Task *task, Sources sources, Fill fill);
    void (*restart_totals)(Feed *feed);
    /* Does what can wait for idle time, until `deadline`. Returns whether more is left. */
    bool (*work)(Feed *feed, double deadline);
    /* Command lines are read in the background. This descriptor is readable when some have come. */
    int (*descriptor)(Feed *feed);
    /* Takes what has come until nothing is outstanding, or nothing has come for `timeout` seconds.
     * Returns whether any of it is worth showing. */
    bool (*collect)(Feed *feed, double timeout);

    void (*builtin_event)(Feed *feed, EventId id, Event *event);
    /* Fails only for a spec that is wrong. A valid one that the machine lacks gets a note. */
    bool (*parse_event)(Feed *feed, const char *spec, Event *event, Error *error);
    void (*list_events)(Feed *feed, EventVisitor *visit, void *context);
    /* The sets of samples that have come since the last interval, and that the next one will have.
     * If no refresh comes for a long time, the sets that this has already returned are dropped. */
    const SampleSets *(*new_samples)(Feed *feed);

    void (*close)(Feed *feed);
} FeedKind;

/* The first member of the feed's own structure. */
struct Feed {
    const FeedKind *kind;
    CountingSupport support;
    const Event *memory_wait;   /* As in Events. A refresh can find that it is missing. */
    struct LeafSamples *leaves; /* For platform/leaf_naming.h; or NULL. */
    const char *proc_root;      /* Where its processes can be inspected; NULL for the real /proc. */
};
