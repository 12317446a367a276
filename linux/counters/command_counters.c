#include "counters/command_counters.h"

#include "counters/counter_state.h"

#include <math.h>
#include <sys/param.h>

void command_counters_open(CommandCounters *command, CounterPool *pool, EventSet events,
                           pid_t pid) {
    for (EventSet rest = perf_counter_events(pool->events, events); rest;
         rest &= ~events_first_group(rest)) {
        PerfCounter *counter =
            perf_counter_new(pool->events, events_first_group(rest), pid, TARGET_DESCENDANTS);
        counter->from_exec = true;
        const int result = perf_counter_attach(counter, pool, INFINITY);
        if (result != 0) {
            command->refusal = counter_refusal(result);
            perf_counter_delete(counter, pool, INFINITY);
            continue;
        }
        counter->next = command->counters;
        command->counters = counter;
    }
}

void command_counters_observe(CommandCounters *command, const EntryList *processes) {
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i]->task;
        if (!processes->items[i]->watched || !process->ran)
            continue;
        command->seen_resident_bytes = MAX(command->seen_resident_bytes, process->resident_bytes);
        for (size_t id = 0; id < ACTIVITY_COUNT; id++)
            command->seen[id] += task_activity(process, id)->delta;
    }
}

/* Partial accounts and the sums of the refreshes are both lower bounds, so the larger is nearer. */
static void raise_to_seen(const CommandCounters *command, Task *summary) {
    for (size_t id = 0; id < ACTIVITY_COUNT; id++) {
        const Activity *activity = task_activity(summary, id);
        if (activity->total_notes == NOTE_PARTIAL && command->seen[id] > activity->total)
            *usage_edit_activity(&summary->usage, id) =
                (Activity){command->seen[id], command->seen[id], NOTE_PARTIAL, NOTE_PARTIAL};
    }
    Activity *cpu = usage_edit_activity(&summary->usage, ACTIVITY_CPU);
    summary->cpu_seconds = cpu->delta = cpu->total =
        MAX(cpu->total, task_activity(summary, ACTIVITY_SYSTEM)->total);
    summary->resident_bytes = MAX(summary->resident_bytes, command->seen_resident_bytes);
}

void command_counters_sum(CommandCounters *command, const CounterPool *pool, Task *summary) {
    raise_to_seen(command, summary);
    summary->usage.uncounted = command->refusal ? command->refusal : NOTE_NOT_COUNTED;
    for (PerfCounter *counter = command->counters; counter; counter = counter->next) {
        Tally tallies[GROUP_EVENTS_MAX];
        if (perf_counter_delta(counter, pool, tallies) != 0)
            continue;
        Tally *next = tallies;
        for (EventSet rest = counter->group; rest; rest &= rest - 1, next++) {
            /* A setuid exec takes the counters off a descendant. */
            if (pool->saw_detached || counter_fell_short(next->enabled, summary->cpu_seconds))
                next->notes = notes_merge(next->notes, NOTE_PARTIAL);
            *usage_edit_count(&summary->usage, events_first(rest)) =
                (Count){*next, *next, summary->usage.seconds};
        }
    }
}

void command_counters_close(CommandCounters *command, CounterPool *pool) {
    for (PerfCounter *next; command->counters; command->counters = next) {
        next = command->counters->next;
        perf_counter_delete(command->counters, pool, INFINITY);
    }
    *command = (CommandCounters){0};
}
