#include "waits/wait_graph.h"

#include "waits/summary.h"

#include <stdlib.h>

static const double least_busy_percent = 40;

WaitNode *wait_graph_find(const WaitGraph *graph, int64_t pid) {
    return pid > 0 ? map_get(&graph->by_pid, (uint64_t)pid) : NULL;
}

/* A PID that has been reused stands for the living process, which is later in the list. */
static void add_nodes(WaitGraph *graph, const EntryList *processes) {
    RESERVE(graph->nodes, graph->capacity, processes->count + 1);
    graph->count = processes->count;
    map_clear(&graph->by_pid);
    for (size_t i = 0; i < processes->count; i++) {
        graph->nodes[i] = (WaitNode){.entry = entry_list_walk(processes, i)};
        map_put(&graph->by_pid, (uint64_t)graph->nodes[i].entry->task->key.pid, &graph->nodes[i]);
    }
}

static ThreadSleep with_waker_named(const WaitGraph *graph, ThreadSleep sleep,
                                    bool hides_unlisted) {
    const WaitNode *waker = wait_graph_find(graph, sleep.key.waker);
    const bool present = waker && !waker->entry->task->ended;
    /* A process that has ended will not end the sleep that is still open. */
    if (!present && (sleep.key.open || (!waker && hides_unlisted))) {
        sleep.key.waker = 0;
        sleep.waker_name = NULL;
    } else if (waker) {
        sleep.waker_name = waker->entry->task->comm;
    }
    return sleep;
}

static void add_sleeps(WaitGraph *graph, const SleepList *sleeps, bool hides_unlisted) {
    for (size_t i = 0; i < sleeps->count; i++) {
        WaitNode *node = wait_graph_find(graph, sleeps->items[i].key.pid);
        if (node)
            node->count++;
    }
    ThreadSleep *room = RESERVE(graph->sorted.items, graph->sorted.capacity, sleeps->count + 1);
    for (WaitNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        node->sleeps = room;
        room += node->count;
        node->count = 0;
    }
    for (size_t i = 0; i < sleeps->count; i++) {
        WaitNode *node = wait_graph_find(graph, sleeps->items[i].key.pid);
        if (node)
            node->sleeps[node->count++] = with_waker_named(graph, sleeps->items[i], hides_unlisted);
    }
}

/* A sleep that another process's signal ends counts too. That is how the backends of PostgreSQL
 * hand a lock around, so their chain is a cycle and leads to nothing else. */
static bool is_busy(const WaitNode *node) {
    const Task *process = node->entry->task;
    double asleep = 0;
    double held = 0;
    for (const ThreadSleep *sleep = node->sleeps; sleep < node->sleeps + node->count; sleep++) {
        const bool signalled = sleep->key.reason == REASON_SIGNAL && sleep->key.waker &&
                               sleep->key.waker != sleep->key.pid;
        asleep += sleep->percent;
        held += sleep_holds_up(sleep) || signalled ? sleep->percent : 0;
    }
    /* Its wait for a CPU may not be measured, but a lone thread's follows from its sleep. */
    const bool lone = process->thread_count == 1 && !process->born && !process->ended;
    return held + (lone ? 100 - asleep : task_awake_percent(process)) >= least_busy_percent;
}

/* Returns whether it has found more. */
static bool find_blocked(const WaitGraph *graph, WaitNode *node) {
    bool found = false;
    for (ThreadSleep *sleep = node->sleeps; sleep < node->sleeps + node->count; sleep++) {
        if (sleep->blocked || reason_table[sleep->key.reason].blocking != BLOCKS_IF_WAKER_IS_BUSY)
            continue;
        const WaitNode *waker = wait_graph_find(graph, sleep->key.waker);
        sleep->blocked = waker && waker != node && waker->busy;
        found = found || sleep->blocked;
    }
    if (found)
        node->busy = is_busy(node);
    return found;
}

void wait_graph_build(WaitGraph *graph, const EntryList *processes, const SleepList *sleeps,
                      bool hides_unlisted) {
    add_nodes(graph, processes);
    add_sleeps(graph, sleeps, hides_unlisted);
    for (WaitNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        sleeps_classify(node->sleeps, node->count);
        node->busy = is_busy(node);
    }
    bool found = true;
    for (size_t pass = 0; found && pass < SLEEP_CHAIN_MAX; pass++) {
        found = false;
        for (size_t i = 0; i < graph->count; i++)
            found = find_blocked(graph, &graph->nodes[i]) || found;
    }
}

void wait_graph_free(WaitGraph *graph) {
    free(graph->nodes);
    free(graph->sorted.items);
    map_free(&graph->by_pid);
    *graph = (WaitGraph){0};
}
