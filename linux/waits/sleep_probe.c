#include "waits/sleep_probe.h"

#include "base/clock.h"
#include "waits/estimate.h"
#include "waits/object_names.h"
#include "waits/sleep_program.h"
#include "waits/summary.h"
#include "waits/wait_graph.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* On the screen, the first estimates of sleepers may take this long in each refresh. */
static const double first_estimates_seconds = 0.015;

typedef struct {
    Probe probe;
    SleepProgram *program; /* NULL while nothing is needed. */
    bool hides_pids;

    /* Of this interval. */
    SleepList sleeps;
    Notes notes;
    Notes unmeasured; /* Why BPF has not measured it; or empty. */
    WaitGraph graph;
    ObjectNames names;
} SleepProbe;

static void forget(void *context, Entry *entry) {
    (void)context;
    if (entry->task->known & SOURCE_SLEEP)
        entry_edit(entry)->known &= ~(Sources)SOURCE_SLEEP;
}

static void forget_process(Entry *process) {
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; process->task->known & SOURCE_SLEEP && i < threads.count; i++)
        forget(NULL, threads.items[i]);
    forget(NULL, process);
}

static void stop(SleepProbe *own, bool in_background) {
    sleep_program_close(own->program, in_background);
    free(own->sleeps.items);
    wait_graph_free(&own->graph);
    object_names_free(&own->names);
    *own = (SleepProbe){.probe = own->probe};
}

static void want(Probe *probe, Draft *draft) {
    SleepProbe *own = (SleepProbe *)probe;
    const Needs *needs = &draft->needs;
    const bool needed =
        (needs->wants.sources & SOURCE_SLEEP || needs->focus.pid) && !draft->snapshot.offline;
    if (needed && !own->program) {
        own->hides_pids = procfs_hides_others(draft->procfs);
        own->program = sleep_program_open(needs->responsive);
    } else if (!needed && own->program) {
        stop(own, needs->responsive);
        draft_for_each_task(draft, forget, NULL);
    }
}

/* A command sleeps on a socket until pmutop lets it execute, which is no sleep of its own. */
static void drop_start_of_command(SleepList *sleeps, int32_t command) {
    const uint32_t monitor = (uint32_t)getpid();
    size_t kept = 0;
    for (size_t i = 0; i < sleeps->count; i++) {
        const SleepKey *key = &sleeps->items[i].key;
        if (key->pid != (uint32_t)command || key->waker != monitor ||
            reason_table[key->reason].kind != SLEEP_SOCKET)
            sleeps->items[kept++] = sleeps->items[i];
    }
    sleeps->count = kept;
}

static void end_interval(Probe *probe, Draft *draft) {
    SleepProbe *own = (SleepProbe *)probe;
    if (!own->program)
        return;
    const bool first = own->unmeasured != 0 || own->graph.count == 0;
    own->sleeps.count = 0;
    own->unmeasured = sleep_program_notes(own->program);
    own->notes = NOTE_APPROXIMATE;
    if (own->unmeasured)
        return;
    const double interval = clock_steady() - draft->snapshot.now;
    const Value span = sleep_program_read(own->program, &own->sleeps);
    if (draft->needs.selection.command)
        drop_start_of_command(&own->sleeps, draft->needs.selection.command);
    /* A program that was loaded during the interval has seen only its end. */
    const bool late = first && draft->snapshot.refreshes > 0 && span.number < 0.9 * interval;
    own->notes = span.notes | (late ? NOTE_APPROXIMATE : 0);
}

static void store(const SleepProbe *own, Entry *entry, SleepSummary *summary, Notes missing) {
    summary->fields.sleep_notes = missing ? missing : own->notes;
    summary->fields.waker_notes = own->unmeasured;
    if (!sleep_summary_is_in(summary, entry->task))
        sleep_summary_store(summary, entry_edit(entry));
}

static int compare_threads(const void *a, const void *b) {
    const uint32_t left = ((const ThreadSleep *)a)->key.tid;
    const uint32_t right = ((const ThreadSleep *)b)->key.tid;
    return (left > right) - (left < right);
}

/* The threads are in the order of their IDs. An estimate leaves out some threads of a large
 * process. */
static void store_threads(const SleepProbe *own, const WaitNode *node, Notes missing) {
    const EntryList threads = entry_threads(node->entry);
    qsort(node->sleeps, node->count, sizeof(ThreadSleep), compare_threads);
    size_t next = 0;
    for (size_t i = 0; i < threads.count; i++) {
        const Task *thread = threads.items[i]->task;
        while (next < node->count && node->sleeps[next].key.tid < (uint32_t)thread->key.pid)
            next++;
        const size_t first = next;
        while (next < node->count && node->sleeps[next].key.tid == (uint32_t)thread->key.pid)
            next++;
        const bool left_out = own->unmeasured && next == first && thread->state[0] != 'R';
        SleepSummary summary = sleeps_summarise(node->sleeps + first, next - first);
        store(own, threads.items[i], &summary, left_out && !missing ? NOTE_NOT_COUNTED : missing);
    }
}

static double share_lived(const Snapshot *snapshot, const Task *process) {
    const double age = snapshot_age_of(snapshot, process);
    return process->born && age < snapshot->interval ? age / snapshot->interval : 1;
}

/* Returns the process that this one waits for, or 0. A process on the focus's chain gets the name
 * of its object too. */
static int32_t describe(SleepProbe *own, const Draft *draft, WaitNode node, bool on_chain) {
    const Task *process = node.entry->task;
    Notes missing = 0;
    if (own->unmeasured) {
        own->sleeps.count = 0;
        missing = estimate_sleeps(draft->procfs, process, share_lived(&draft->snapshot, process),
                                  &own->sleeps);
        RESERVE(own->sleeps.items, own->sleeps.capacity, 1);
        node = (WaitNode){node.entry, own->sleeps.items, own->sleeps.count, false};
        sleeps_classify(node.sleeps, node.count);
    }
    const bool shows_threads = threads_have_rows(process, draft->needs.threads) ||
                               task_key_equal(process->key, draft->needs.focus);
    SleepSummary summary = sleeps_summarise(node.sleeps, node.count);
    const WaitObject *object = on_chain && summary.cause.percent > 0
                                   ? object_names_get(&own->names, process, &summary.cause.key)
                                   : NULL;
    if (object) {
        const WaitNode *peer = wait_graph_find(&own->graph, object->peer);
        summary.fields.cause_object = object->name;
        summary.fields.deadlock = object->deadlock;
        if (peer && !summary.fields.cause_pid) {
            summary.fields.cause_pid = object->peer;
            summary.fields.cause_name = peer->entry->task->comm;
        }
    }
    store(own, node.entry, &summary, missing);
    if (shows_threads)
        store_threads(own, &node, missing);
    return summary.fields.cause_pid;
}

typedef struct {
    const WaitNode *nodes[SLEEP_CHAIN_MAX];
    size_t count;
} ChainNodes;

static bool chain_has(const ChainNodes *chain, const WaitNode *node) {
    for (size_t i = 0; i < chain->count; i++)
        if (chain->nodes[i] == node)
            return true;
    return false;
}

static ChainNodes describe_chain(SleepProbe *own, const Draft *draft) {
    ChainNodes chain = {0};
    const WaitNode *node = wait_graph_find(&own->graph, draft->needs.focus.pid);
    while (node && !node->entry->task->ended && chain.count < SLEEP_CHAIN_MAX &&
           !chain_has(&chain, node)) {
        chain.nodes[chain.count++] = node;
        node = wait_graph_find(&own->graph, describe(own, draft, *node, true));
    }
    return chain;
}

/* An estimate stands while the process sleeps, once it is of an interval that it slept through. */
static bool has_lasting_estimate(const Task *process, const Needs *needs) {
    if (!(process->known & SOURCE_SLEEP) || process->ran || !process->extras->waker_notes)
        return false;
    const bool lacks_threads = process->threads.count > 0 &&
                               threads_have_rows(process, needs->threads) &&
                               !(process->threads.items[0]->known & SOURCE_SLEEP);
    return !lacks_threads && (process->extras->sleep_notes & NOTE_DENIED ||
                              process->extras->sleep_percent >= 100 * process->thread_count - 0.5);
}

static void collect(Probe *probe, Draft *draft) {
    SleepProbe *own = (SleepProbe *)probe;
    const Needs *needs = &draft->needs;
    if (!own->program)
        return;
    wait_graph_build(&own->graph, &draft->processes, &own->sleeps, own->hides_pids);
    const ChainNodes chain = describe_chain(own, draft);
    const double deadline = clock_steady() + first_estimates_seconds;
    for (const WaitNode *node = own->graph.nodes; node < own->graph.nodes + own->graph.count;
         node++) {
        const Task *process = node->entry->task;
        if (chain_has(&chain, node))
            continue;
        if (!node->entry->watched || !(needs->wants.sources & SOURCE_SLEEP))
            forget_process(node->entry);
        else if (!own->unmeasured ||
                 (!has_lasting_estimate(process, needs) &&
                  (process->ran || !needs->responsive || clock_steady() < deadline)))
            describe(own, draft, *node, false);
    }
}

static size_t descriptors(const Probe *probe) {
    const SleepProbe *own = (const SleepProbe *)probe;
    return own->program ? sleep_program_descriptors(own->program) : 0;
}

static void close_probe(Probe *probe, Draft *draft) {
    (void)draft;
    stop((SleepProbe *)probe, false);
    free(probe);
}

Probe *sleep_probe_open(void) {
    static const ProbeKind kind = {.want = want,
                                   .end_interval = end_interval,
                                   .collect = collect,
                                   .descriptors = descriptors,
                                   .close = close_probe};
    SleepProbe *own = alloc_array(1, sizeof *own);
    own->probe.kind = &kind;
    return &own->probe;
}
