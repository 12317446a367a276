#include "counters/per_process.h"

#include "base/alloc.h"
#include "counters/attacher.h"

#include <stdlib.h>

typedef struct {
    Probe probe;
    Tracker tracker;
    Attacher attacher;
} PerProcess;

static PerProcess *self(Probe *probe) {
    return (PerProcess *)probe;
}

static void want(Probe *probe, Draft *draft) {
    tracker_plan(&self(probe)->tracker, draft);
    attacher_plan(&self(probe)->attacher, &draft->processes);
}

static void collect(Probe *probe, Draft *draft) {
    tracker_collect(&self(probe)->tracker, draft);
    attacher_plan(&self(probe)->attacher, &draft->processes);
}

static bool work(Probe *probe, double deadline) {
    return attacher_work(&self(probe)->attacher, deadline);
}

static bool amend(Probe *probe, Draft *draft) {
    (void)draft;
    return tracker_explain(&self(probe)->tracker);
}

static void await_exec(Probe *probe, Entry *process) {
    attacher_await_exec(&self(probe)->attacher, process);
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; i < threads.count; i++)
        attacher_await_exec(&self(probe)->attacher, threads.items[i]);
}

static void close_probe(Probe *probe, Draft *draft) {
    (void)draft;
    attacher_free(&self(probe)->attacher);
    tracker_free(&self(probe)->tracker);
    free(probe);
}

Probe *per_process_open(CounterPool *pool) {
    static const ProbeKind kind = {.want = want,
                                   .collect = collect,
                                   .work = work,
                                   .amend = amend,
                                   .await_exec = await_exec,
                                   .close = close_probe};
    PerProcess *counting = alloc_array(1, sizeof *counting);
    counting->probe.kind = &kind;
    counting->tracker.pool = pool;
    counting->attacher.tracker = &counting->tracker;
    return &counting->probe;
}
