#include "counters/attacher.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "counters/descriptor_budget.h"
#include "counters/process_status.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { RETRY_REFRESHES = 8, DENIED_RETRY_REFRESHES = 64 };

static double cpu_of(const Entry *entry) {
    return entry->task->usage.activities[ACTIVITY_CPU].delta;
}

static bool is_focus(const Tracker *tracker, const Task *task) {
    return !task_is_thread(task) && task_key_equal(task->key, tracker->needs.focus);
}

static CounterPriority priority_of(const Tracker *tracker, const Task *task) {
    if (task->ran || task->state[0] == 'R' || is_focus(tracker, task))
        return PRIORITY_ACTIVE;
    return tracker->needs.by_name ? PRIORITY_NAMED : PRIORITY_ASLEEP;
}

static size_t cost_of(const Tracker *tracker, const Task *task, EventSet events) {
    const size_t threads =
        task_is_thread(task) || task->thread_count < 1 ? 1 : (size_t)task->thread_count;
    return perf_counter_cost(tracker->pool->events, events) * threads;
}

static EventSet lacking(const Tracker *tracker, const Entry *entry) {
    const Task *task = entry->task;
    const EventSet wanted = task->ended ? 0 : counter_needs_of(&tracker->needs, entry);
    const TaskCounters *tracked = wanted ? tracker_find(tracker, task) : NULL;
    return tracked ? wanted & ~tracked->held & ~tracked->refused : wanted;
}

static bool is_opening(const TaskCounters *tracked) {
    return tracked && tracked->counters && tracked->counters->state == COUNTER_OPENING;
}

static void enqueue(Attacher *attacher, Entry *entry, bool active) {
    if ((priority_of(attacher->tracker, entry->task) == PRIORITY_ACTIVE) == active &&
        lacking(attacher->tracker, entry))
        entry_list_add(&attacher->queue, entry);
}

static void enqueue_with_threads(Attacher *attacher, Entry *process, bool active) {
    enqueue(attacher, process, active);
    const EntryList threads = entry_threads(process);
    for (size_t i = 0; i < threads.count; i++)
        enqueue(attacher, threads.items[i], active);
}

static int busiest_first(const void *a, const void *b) {
    const double left = cpu_of(*(Entry *const *)a);
    const double right = cpu_of(*(Entry *const *)b);
    return (left < right) - (left > right);
}

static int idlest_first(const void *a, const void *b) {
    const EvictionCandidate *left = a;
    const EvictionCandidate *right = b;
    if (left->ran_at != right->ran_at)
        return (left->ran_at > right->ran_at) - (left->ran_at < right->ran_at);
    return busiest_first(&right->entry, &left->entry);
}

void attacher_plan(Attacher *attacher, const EntryList *processes) {
    const CounterNeeds *needs = &attacher->tracker->needs;
    free(attacher->candidates);
    const bool cut_short =
        attacher->next < attacher->queue.count || (attacher->cut_short && attacher->unqueued > 0);
    *attacher = (Attacher){.tracker = attacher->tracker,
                           .processes = processes,
                           .queue = attacher->queue,
                           .cut_short = cut_short};
    attacher->queue.count = 0;
    if (!needs->events && !needs->focus_events)
        return;
    attacher->unqueued = processes->count;
    for (size_t i = processes->count; i-- > 0;)
        enqueue_with_threads(attacher, processes->items[i], true);
    if (attacher->queue.count > 1)
        qsort(attacher->queue.items, attacher->queue.count, sizeof(Entry *), busiest_first);
}

static bool has_room_for_a_sleeper(const Tracker *tracker) {
    const size_t cost = perf_counter_cost(tracker->pool->events, tracker->needs.events);
    const DescriptorRequest request = {.priority = PRIORITY_ASLEEP,
                                       .next_cost = cost,
                                       .all_cost = cost,
                                       .used = tracker->pool->used,
                                       .budget = tracker->pool->budget};
    return tracker->needs.by_name || descriptor_budget_decide(&request) != BUDGET_SKIP;
}

/* Queues the next sleeper that lacks counters. The newest come first, because the oldest are mostly
 * kernel threads that never wake. */
static bool queue_sleepers(Attacher *attacher) {
    attacher->queue.count = attacher->next = 0;
    if (!attacher->cut_short && !has_room_for_a_sleeper(attacher->tracker))
        return false;
    while (attacher->queue.count == 0 && attacher->unqueued > 0)
        enqueue_with_threads(attacher, attacher->processes->items[--attacher->unqueued], false);
    return attacher->queue.count > 0;
}

static bool holds_unread_counts(const TaskCounters *tracked) {
    for (const PerfCounter *counter = tracked->counters; counter; counter = counter->next)
        if (counter->state == COUNTER_UNREAD)
            return true;
    return false;
}

static void list_candidate(Attacher *attacher, Entry *entry) {
    const Task *task = entry->task;
    const TaskCounters *tracked = tracker_find(attacher->tracker, task);
    if (tracked && tracked->counters && !holds_unread_counts(tracked) &&
        !is_focus(attacher->tracker, task))
        attacher->candidates[attacher->candidate_count++] =
            (EvictionCandidate){entry, tracked->ran_at};
}

static void list_candidates(Attacher *attacher) {
    const EntryList *processes = attacher->processes;
    attacher->candidates =
        alloc_array(attacher->tracker->tasks.count, sizeof *attacher->candidates);
    for (size_t i = processes->count; i-- > 0;) {
        list_candidate(attacher, processes->items[i]);
        const EntryList threads = entry_threads(processes->items[i]);
        for (size_t j = 0; j < threads.count; j++)
            list_candidate(attacher, threads.items[j]);
    }
    qsort(attacher->candidates, attacher->candidate_count, sizeof *attacher->candidates,
          idlest_first);
}

static size_t descriptors_of(const TaskCounters *tracked) {
    size_t count = 0;
    for (const PerfCounter *counter = tracked->counters; counter; counter = counter->next)
        count += perf_counter_descriptors(counter);
    return count;
}

/* Takes counters away from idler tasks, but only if that frees `shortfall` descriptors. */
static bool evict(Attacher *attacher, const Entry *entry, size_t shortfall) {
    Tracker *tracker = attacher->tracker;
    if (!attacher->candidates)
        list_candidates(attacher);
    size_t end = attacher->next_candidate;
    for (size_t freed = 0; freed < shortfall; end++) {
        Entry *victim = end < attacher->candidate_count ? attacher->candidates[end].entry : NULL;
        if (!victim || victim == entry ||
            !descriptor_budget_may_evict(cpu_of(entry), victim->task->ran, cpu_of(victim)))
            return false;
        freed += descriptors_of(tracker_find_or_add(tracker, victim));
    }
    for (; attacher->next_candidate < end; attacher->next_candidate++) {
        Entry *victim = attacher->candidates[attacher->next_candidate].entry;
        tracker_retire(tracker, tracker_find_or_add(tracker, victim), 0);
        if (victim->task->ran)
            tracker_refuse(tracker, victim, ~(EventSet)0, NOTE_NO_DESCRIPTORS, 1);
    }
    return true;
}

static PerfCounter *begin(Tracker *tracker, const Entry *entry, EventSet group) {
    const Task *task = entry->task;
    const CounterTarget whole =
        tracker->pool->inherits_threads ? TARGET_PROCESS : TARGET_LISTED_THREADS;
    TaskCounters *tracked = tracker_find_or_add(tracker, entry);
    PerfCounter *counter = perf_counter_new(tracker->pool->events, group, task->key.pid,
                                            task_is_thread(task) ? TARGET_THREAD : whole);
    counter->next = tracked->counters;
    return tracked->counters = counter;
}

static void give_up(Tracker *tracker, Entry *entry, TaskCounters *tracked, Notes why) {
    const EventSet group = tracked->counters->group;
    tracker_retire(tracker, tracked, ~group);
    if (why == NOTE_DENIED)
        tracker->pool->saw_detached = true;
    /* One event that will not open must not keep the others from being tried. */
    tracker_refuse(tracker, entry, why & (NOTE_DENIED | NOTE_PENDING) ? ~(EventSet)0 : group, why,
                   why == NOTE_DENIED ? DENIED_RETRY_REFRESHES : RETRY_REFRESHES);
}

/* The CPU clock of a running task lags by up to a tick, so a task in state R counts as having run.
 */
static bool ran_since_refresh(const Task *task) {
    const Task *process = task->process;
    return task->state[0] == 'R' ||
           process_status_cpu_seconds(process->key.pid, INFINITY) != process->cpu_seconds;
}

/* Continues to attach the task's newest counter. */
static void continue_attaching(Tracker *tracker, Entry *entry, double deadline) {
    const Task *task = entry->task;
    TaskCounters *tracked = tracker_find_or_add(tracker, entry);
    PerfCounter *counter = tracked->counters;
    const int result = perf_counter_attach(counter, tracker->pool, deadline);
    if (result == -EINPROGRESS)
        return;
    if (result != 0) {
        give_up(tracker, entry, tracked, counter_refusal(result));
        return;
    }
    if (!tracked->held)
        tracked->credentials =
            process_status_credentials(tracker->pool->procfs, task->process->key.pid).digest;
    if (counter->from_exec)
        counter->state = COUNTER_ARMED;
    else
        counter->state = ran_since_refresh(task) ? COUNTER_LATE : COUNTER_COUNTING;
    /* The task's older counters may have stalled meanwhile, but the next refresh will show that
     * too. */
    tracked->cpu_seconds =
        counter->state == COUNTER_COUNTING ? task->cpu_seconds : tracker_cpu_bound(entry);
    tracked->held |= counter->group;
    tracked->refusal = tracked->refused ? tracked->refusal : 0;
}

/* Does one step for the task, and returns whether it needs another. */
static bool step(Attacher *attacher, Entry *entry, double deadline) {
    const Task *task = entry->task;
    Tracker *tracker = attacher->tracker;
    const EventSet events = lacking(tracker, entry);
    if (!events)
        return false;
    const EventSet group = events_first_group(events);
    const DescriptorRequest request = {
        .priority = priority_of(tracker, task),
        .opening = is_opening(tracker_find(tracker, task)),
        .next_cost = cost_of(tracker, task, group),
        .all_cost = cost_of(tracker, task, events),
        .used = tracker->pool->used,
        .budget = tracker->pool->budget,
    };
    const BudgetDecision decision = descriptor_budget_decide(&request);
    if (decision == BUDGET_EVICT &&
        !evict(attacher, entry, request.used + request.next_cost - request.budget))
        tracker_refuse(tracker, entry, group, NOTE_NO_DESCRIPTORS, 1);
    if (decision == BUDGET_BEGIN)
        begin(tracker, entry, group);
    if (decision == BUDGET_BEGIN || decision == BUDGET_CONTINUE)
        continue_attaching(tracker, entry, deadline);
    return decision != BUDGET_SKIP;
}

bool attacher_work(Attacher *attacher, double deadline) {
    while (tracker_close_retired(attacher->tracker, deadline)) {
        if (attacher->next == attacher->queue.count && !queue_sleepers(attacher))
            return false;
        if (!step(attacher, attacher->queue.items[attacher->next], deadline))
            attacher->next++;
        else if (clock_steady() > deadline)
            break;
    }
    return true;
}

void attacher_await_exec(Attacher *attacher, Entry *entry) {
    for (EventSet events; (events = lacking(attacher->tracker, entry));) {
        begin(attacher->tracker, entry, events_first_group(events))->from_exec = true;
        continue_attaching(attacher->tracker, entry, INFINITY);
    }
}

void attacher_free(Attacher *attacher) {
    free(attacher->queue.items);
    free(attacher->candidates);
}
