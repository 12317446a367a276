#include "counters/tracker.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "counters/process_status.h"

#include <math.h>
#include <stdlib.h>

enum {
    PARTIAL_READINGS_MAX = 4
}; /* Readings after which a counter that misses threads is replaced. */

EventSet counter_needs_of(const CounterNeeds *needs, const Entry *entry) {
    const Task *task = entry->task;
    if (!entry->process->watched)
        return 0;
    if (task_is_thread(task))
        return threads_have_rows(task->process, needs->threads) ? needs->events : 0;
    return (needs->threads == THREADS_ONLY ? 0 : needs->events) |
           (task_key_equal(task->key, needs->focus) ? needs->focus_events : 0);
}

TaskCounters *tracker_find(const Tracker *tracker, const Task *task) {
    TaskCounters *tracked = map_get(&tracker->tasks, task_slot(task));
    return tracked && task_key_equal(tracked->key, task->key) ? tracked : NULL;
}

void tracker_retire(Tracker *tracker, TaskCounters *tracked, EventSet kept) {
    for (PerfCounter **place = &tracked->counters; *place;) {
        PerfCounter *counter = *place;
        if (counter->group & kept) {
            place = &counter->next;
            continue;
        }
        *place = counter->next;
        counter->next = tracker->retired;
        tracker->retired = counter;
    }
    tracked->held &= kept;
}

static void drop(Tracker *tracker, uint64_t slot) {
    TaskCounters *tracked = map_get(&tracker->tasks, slot);
    if (tracked)
        tracker_retire(tracker, tracked, 0);
    map_remove(&tracker->tasks, slot);
    free(tracked);
}

TaskCounters *tracker_find_or_add(Tracker *tracker, const Entry *entry) {
    const Task *task = entry->task;
    TaskCounters *tracked = tracker_find(tracker, task);
    if (tracked)
        return tracked;
    drop(tracker, task_slot(task));
    tracked = alloc_array(1, sizeof *tracked);
    *tracked = (TaskCounters){.key = task->key, .ran_at = task->ran ? entry->read_at : 0};
    map_put(&tracker->tasks, task_slot(task), tracked);
    return tracked;
}

void tracker_refuse(Tracker *tracker, Entry *entry, EventSet events, Notes why, uint32_t wait) {
    TaskCounters *tracked = tracker_find_or_add(tracker, entry);
    tracked->refused |= events;
    tracked->refusal = why;
    tracked->retry_at = tracker->refresh + wait;
    entry_list_add(&tracker->refused, entry);
}

bool tracker_close_retired(Tracker *tracker, double deadline) {
    while (tracker->retired) {
        PerfCounter *next = tracker->retired->next;
        if (!perf_counter_delete(tracker->retired, tracker->pool, deadline))
            return false;
        tracker->retired = next;
        if (next && clock_steady() > deadline)
            return false;
    }
    return true;
}

/* On a CPU without a timer tick, the clock of a task that is running moves only once a second. */
static bool may_have_run(const Task *task) {
    return task->ran || (task->state[0] == 'R' && !task->ended);
}

/* Why the events for which the task has no counter are missing. For a task that slept they are not:
 * its counts are truly 0. */
static Notes why_uncounted(const Task *task, const TaskCounters *tracked) {
    const Notes refusal = tracked ? tracked->refusal : 0;
    if (refusal == NOTE_DENIED)
        return refusal;
    if (!task->ran && !(task->usage.activities[ACTIVITY_CPU].notes & NOTES_MISSING))
        return 0;
    return refusal ? refusal : NOTE_PENDING;
}

/* Adds an interval with no count to each of `events`. An event that has never had a Count on this
 * task needs none. */
static void add_nothing(Entry *entry, EventSet events, Notes notes) {
    if (!entry->task->ran && usage_counts_are_zero(&entry->task->usage, events, notes))
        return;
    Task *task = entry_edit(entry);
    for (events &= task->usage.counted; events; events &= events - 1) {
        Count *count = usage_edit_count(&task->usage, events_first(events));
        count->delta = (Tally){.notes = notes};
        count->seconds = 0;
        tally_accumulate(&count->total, &count->delta, task->ran);
    }
}

static void add_reading(Task *task, EventSet events, const Tally *deltas,
                        CounterTransition transition, double seconds) {
    for (; events; events &= events - 1, deltas++) {
        Count *count = usage_edit_count(&task->usage, events_first(events));
        count->seconds = seconds;
        count->delta =
            transition.delta == NOTE_NOT_COUNTED ? (Tally){.notes = NOTE_NOT_COUNTED} : *deltas;
        if (transition.total != NOTE_PENDING)
            tally_accumulate(&count->total, &count->delta, true);
        count->delta.notes = notes_merge(count->delta.notes, transition.delta);
        count->total.notes |= transition.total;
    }
}

/* An exec that gains privileges detaches every counter, and no error says so. */
static bool lost_at_exec(const Tracker *tracker, const TaskCounters *tracked, const Task *task) {
    const Task *process = task->process;
    if (!process->execed || !task->ran || task->ended || process->state[0] == 'Z' || !tracked->held)
        return false;
    const Credentials now = process_status_credentials(tracker->pool->procfs, process->key.pid);
    const bool changed = now.digest != tracked->credentials;
    /* A process that has only given up privileges stays dumpable, and keeps its counters. */
    if (changed && now.closed)
        tracker->pool->saw_detached = true;
    return changed || (task_is_thread(task) && task->execed);
}

static bool misses_threads(PerfCounter *counter, CounterPool *pool, const Task *task) {
    return counter->partial || (counter->target == TARGET_LISTED_THREADS && !task->ended &&
                                !perf_counter_follow_threads(counter, pool));
}

static void read_counter(Tracker *tracker, PerfCounter *counter, Entry *entry, Observation seen,
                         double seconds) {
    const Task *task = entry->task;
    Tally deltas[GROUP_EVENTS_MAX];
    if (may_have_run(task) || counter->state == COUNTER_UNREAD) {
        seen.uncovered = misses_threads(counter, tracker->pool, task);
        seen.outcome =
            perf_counter_delta(counter, tracker->pool, deltas) ? READING_FAILED : READING_TAKEN;
    }
    for (size_t i = 0; seen.outcome == READING_FAILED && i < GROUP_EVENTS_MAX; i++)
        deltas[i] = (Tally){0};
    seen.enabled = seen.outcome == READING_TAKEN ? deltas[0].enabled : 0;
    /* Without inheritance, a wide gap between the two times means that a thread started and ended
     * between two refreshes. */
    seen.uncovered = seen.uncovered || (counter->target == TARGET_LISTED_THREADS &&
                                        seen.cpu_seconds > 2 * seen.enabled + 0.01);
    seen.just_wanted = !(counter->group & counter_needs_of(&tracker->collected, entry));
    const CounterTransition transition = counter_transition((CounterState)counter->state, &seen);
    counter->state = (uint8_t)transition.next;
    if (seen.outcome == READING_SKIPPED) {
        add_nothing(entry, counter->group, 0);
        return;
    }
    add_reading(entry_edit(entry), counter->group, deltas, transition, seconds);
    if (counter->partial && ++counter->partial_readings == PARTIAL_READINGS_MAX)
        counter->state = COUNTER_BROKEN;
    if (counter->state == COUNTER_DETACHED)
        tracker->pool->saw_detached = true;
}

double tracker_cpu_bound(const Entry *entry) {
    const Task *task = entry->task;
    /* A thread of another process has no CPU clock that we can read, but it cannot gain more than
     * wall time. */
    return task_is_thread(task) ? task->cpu_seconds + clock_steady() - entry->read_at
                                : process_status_cpu_seconds(task->key.pid, task->cpu_seconds);
}

static void read_counters(Tracker *tracker, TaskCounters *tracked, Entry *entry) {
    const Task *task = entry->task;
    const bool reads = may_have_run(task);
    const double now = reads ? clock_steady() : entry->read_at;
    const double since = tracked->read_at > 0 ? tracked->read_at : entry->read_at - entry->seconds;
    const Observation seen = {
        .cpu_seconds =
            task->cpu_seconds > tracked->cpu_seconds ? task->cpu_seconds - tracked->cpu_seconds : 0,
        .exiting = task->exiting || task->ended,
        .lost_at_exec = lost_at_exec(tracker, tracked, task),
        .totals_restarted = task->counted_since >= tracker->collected_at,
    };
    EventSet to_replace = seen.lost_at_exec ? tracked->held : 0;
    for (PerfCounter *counter = tracked->counters; counter; counter = counter->next) {
        if (counter->state != COUNTER_OPENING)
            read_counter(tracker, counter, entry, seen, now - since);
        to_replace |= counter_needs_replacing((CounterState)counter->state) ? counter->group : 0;
    }
    tracked->read_at = reads ? now : 0;
    if (reads)
        tracked->cpu_seconds = tracker_cpu_bound(entry);
    tracker_retire(tracker, tracked, seen.lost_at_exec ? 0 : ~to_replace);
}

/* Closes the task's counters that are no longer wanted. Returns its TaskCounters, or NULL. */
static TaskCounters *retire_unwanted(Tracker *tracker, const Entry *entry) {
    TaskCounters *tracked = tracker_find(tracker, entry->task);
    if (tracked)
        tracker_retire(tracker, tracked, counter_needs_of(&tracker->needs, entry));
    return tracked;
}

/* A task that has ended has no CPU clock, but its counters know how long it ran. */
static void add_last_cpu_time(Task *task) {
    Activity *cpu = &task->usage.activities[ACTIVITY_CPU];
    for (EventSet rest = task->usage.counted; rest; rest &= rest - 1) {
        const double unseen = task_count(task, events_first(rest))->delta.enabled - cpu->delta;
        if (unseen <= 0)
            continue;
        cpu->delta += unseen;
        cpu->total += unseen;
        task->cpu_seconds += unseen;
    }
}

static void collect_task(void *context, Entry *entry) {
    Tracker *tracker = context;
    const EventSet wanted = counter_needs_of(&tracker->needs, entry);
    TaskCounters *tracked = retire_unwanted(tracker, entry);
    const EventSet lacking = wanted & ~(tracked ? tracked->held : 0);
    const Notes uncounted = why_uncounted(entry->task, tracked);
    const bool ran = entry->task->ran;
    if (ran || entry->task->usage.counted & ~wanted || entry->task->usage.uncounted != uncounted) {
        Usage *usage = &entry_edit(entry)->usage;
        usage_keep_counts(usage, wanted);
        usage->uncounted = uncounted;
        usage->gaps |= ran ? lacking & tracker->needs.events : 0;
    }
    add_nothing(entry, lacking, uncounted);
    if (!tracked)
        return;
    tracked->seen_at = tracker->refresh;
    if (ran) {
        tracked->ran_at = entry->read_at;
        if (entry->process->task->execed || tracker->refresh >= tracked->retry_at)
            tracked->refused = 0;
    }
    read_counters(tracker, tracked, entry);
    if (entry->task->ended && entry->process->task->ran)
        add_last_cpu_time(entry_edit(entry));
    if (!entry->task->ended && (tracked->counters || (wanted && tracked->refusal)))
        tracker->seen++;
    else
        drop(tracker, task_slot(entry->task));
}

/* A thread leaves the snapshot without ending when its process's threads are no longer followed. */
static void drop_unseen(Tracker *tracker) {
    for (size_t i = 0; i < tracker->tasks.capacity;) {
        const MapSlot slot = tracker->tasks.slots[i];
        if (slot.value && ((const TaskCounters *)slot.value)->seen_at != tracker->refresh)
            drop(tracker, slot.key); /* Another record may move into this slot. */
        else
            i++;
    }
}

void tracker_collect(Tracker *tracker, const Draft *draft) {
    tracker->refresh++;
    tracker->refused.count = tracker->seen = 0;
    draft_for_each_task(draft, collect_task, tracker);
    if (tracker->seen < tracker->tasks.count)
        drop_unseen(tracker);
    tracker->collected = tracker->needs;
    tracker->collected_at = draft->snapshot.now;
}

static void replan(void *tracker, Entry *entry) {
    retire_unwanted(tracker, entry);
}

void tracker_plan(Tracker *tracker, const Draft *draft) {
    const Needs *needs = &draft->needs;
    tracker->needs = (CounterNeeds){
        .events = perf_counter_events(needs->events, needs->wants.events),
        .focus_events = perf_counter_events(needs->events, needs->focus_events),
        .focus = needs->focus,
        .threads = needs->threads,
        .by_name = needs->selection.pid_count > 0,
    };
    draft_for_each_task(draft, replan, tracker);
}

bool tracker_explain(Tracker *tracker) {
    bool changed = false;
    for (size_t i = 0; i < tracker->refused.count; i++) {
        Task *task = entry_edit(tracker->refused.items[i]);
        const TaskCounters *tracked = tracker_find(tracker, task);
        const Notes why = why_uncounted(task, tracked);
        changed = changed || why != task->usage.uncounted;
        task->usage.uncounted = why;
        const EventSet lacking = tracked && why ? tracked->refused & ~tracked->held : 0;
        for (EventSet rest = task->usage.counted & lacking; rest; rest &= rest - 1) {
            Tally *delta = &usage_edit_count(&task->usage, events_first(rest))->delta;
            delta->notes = delta->notes == NOTE_PENDING ? why : delta->notes;
        }
    }
    tracker->refused.count = 0;
    return changed;
}

void tracker_free(Tracker *tracker) {
    for (size_t i = 0; i < tracker->tasks.capacity; i++)
        if (tracker->tasks.slots[i].value)
            tracker_retire(tracker, tracker->tasks.slots[i].value, 0);
    tracker_close_retired(tracker, INFINITY);
    map_free_values(&tracker->tasks);
    free(tracker->refused.items);
}
