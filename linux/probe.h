/* A probe is one source of measurements. The live feed is a list of them. At each refresh they add
 * to a draft in turn, and the feed then seals the draft as a snapshot. */
#pragma once

#include "model/snapshot.h"
#include "proc/entry.h"
#include "proc/procfs.h"
#include "proc/sched_report.h"

/* The interval that is being written. It lasts as long as the feed, and starts each refresh with
 * the values of the one before. */
typedef struct {
    /* Its `processes` are set when it is sealed. Its other arrays belong to the probes, which must
     * keep them valid or clear them. */
    Snapshot snapshot;
    EntryList processes; /* The scanner's. A probe changes a task through entry_edit(). */
    SchedReport *report; /* Who ran in this interval, under system-wide counting; else NULL. */
    Procfs *procfs;
    Event memory_wait; /* As in Events. */
    Needs needs;       /* What is to be measured. */
} Draft;

typedef struct Probe Probe;

/* Only `collect` and `close` are required. */
typedef struct {
    /* The draft's needs have changed. A probe that nothing needs should let go of what it holds. */
    void (*want)(Probe *probe, Draft *draft);
    /* The interval ends. This is called on every probe before any collects. */
    void (*end_interval)(Probe *probe, Draft *draft);
    /* Adds the exit records to the draft's report. It is called after the scanner has read /proc,
     * so that the records cover every process that was no longer there. */
    void (*read_exits)(Probe *probe);
    /* Adds its measurements of the interval. The scanner's are already there. */
    void (*collect)(Probe *probe, Draft *draft);
    /* Does what can wait for idle time, until the steady clock passes `deadline`. Returns whether
     * more is left. */
    bool (*work)(Probe *probe, double deadline);
    /* Adds what it has learnt since collect(). Returns whether that changed the draft. */
    bool (*amend)(Probe *probe, Draft *draft);
    /* Totals start again. The feed has seen to those of the processes. */
    void (*restart_totals)(Probe *probe, Draft *draft);
    /* A command is about to exec, and is to be measured from its first instruction. */
    void (*await_exec)(Probe *probe, Entry *process);
    /* The descriptors that it keeps open, which the counters must do without. */
    size_t (*descriptors)(const Probe *probe);
    void (*close)(Probe *probe, Draft *draft);
} ProbeKind;

/* The first member of each probe's own structure. */
struct Probe {
    const ProbeKind *kind;
};

typedef void EntryVisitor(void *context, Entry *entry);

/* Visits each process, followed by its threads. */
static inline void draft_for_each_task(const Draft *draft, EntryVisitor *visit, void *context) {
    const EntryList *processes = &draft->processes;
    for (size_t i = 0; i < processes->count; i++) {
        visit(context, entry_list_walk(processes, i));
        const EntryList threads = entry_threads(processes->items[i]);
        for (size_t j = 0; j < threads.count; j++)
            visit(context, threads.items[j]);
    }
}
