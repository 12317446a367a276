#include "counters/system/processors.h"

#include "base/alloc.h"
#include "proc/entry.h"

#include <stdio.h>
#include <stdlib.h>

#define SYSFS_CPU "/sys/devices/system/cpu/cpu%zu"

enum { CACHES_MAX = 8 };

static const Activities not_of_a_cpu = 1 << ACTIVITY_MIGRATIONS | 1 << ACTIVITY_BLOCKED |
                                       1 << ACTIVITY_THROTTLED | 1 << ACTIVITY_MEMORY_WAIT;

void processors_init(Processors *processors, size_t count, const Cores *cores) {
    *processors = (Processors){alloc_array(count, sizeof(Processor)), count, cores};
    for (size_t cpu = 0; cpu < count; cpu++) {
        Task *task = task_new(NULL);
        processors->items[cpu].task = task;
        task->processor = (int32_t)cpu;
        task->ran = true;
        task->known = SOURCE_STAT | SOURCE_COMMAND;
        snprintf(task->comm, sizeof task->comm, "%zu", cpu);
    }
}

static int32_t first_of(const Line *list) {
    return *list->text ? (int32_t)strtol(list->text, NULL, 10) : -1;
}

const Processor *processors_locate(Processors *processors, size_t cpu, uint32_t core_type) {
    Processor *processor = &processors->items[cpu];
    if (processor->located)
        return processor;
    Line core;
    Line siblings;
    Line cache = {""};
    processor->located = sysfs_line(&core, "", SYSFS_CPU "/topology/core_id", cpu);
    sysfs_line(&siblings, "", SYSFS_CPU "/topology/thread_siblings_list", cpu);
    /* The caches are listed from the innermost. */
    for (int i = 0; i < CACHES_MAX; i++) {
        Line outer;
        if (!sysfs_line(&outer, "", SYSFS_CPU "/cache/index%d/shared_cpu_list", cpu, i))
            break;
        cache = outer;
    }
    processor->core = first_of(&siblings);
    processor->cache = first_of(&cache);
    Buffer words = {0};
    buffer_format(&words, "CPU %zu", cpu);
    if (*core.text)
        buffer_format(&words, ", core %s", core.text);
    if (*cache.text)
        buffer_format(&words, ", cache of CPUs %s", cache.text);
    if (processors->cores->count > 0)
        buffer_format(&words, ", type %s", processors->cores->items[core_type].name);
    shared_text_assign(&task_edit(&processor->task)->command, words.data);
    buffer_free(&words);
    return processor;
}

void processors_add_interval(Processors *processors, size_t cpu, const CpuState *state,
                             uint32_t side, const IntervalInfo *interval, Snapshot *snapshot) {
    Task *task = task_edit(&processors->items[cpu].task);
    EventSums event_sums = {0};
    uint64_t amounts[ACTIVITY_COUNT] = {0};
    for (const CpuSums *sums = state->totals[side]; sums < state->totals[side] + PLACEMENT_COUNT;
         sums++) {
        event_sums_add_cpu(&event_sums, sums, state->core_type);
        deltas_add_stats(amounts, sums->stats);
        amounts[ACTIVITY_WAIT] += sums->stats[STAT_WAIT_TIME];
    }
    task->usage.seconds = interval->seconds;
    for (ActivityId id = 0; id < ACTIVITY_COUNT; id++) {
        const Notes early = interval->seconds > 0 ? 0 : NOTE_PENDING;
        const Notes notes = (interval->lacking | not_of_a_cpu) >> id & 1 ? NOTE_UNSUPPORTED : early;
        const Notes doubt = event_sums.gap == GAP_NONE ? 0 : NOTE_PARTIAL;
        usage_add_interval(&task->usage, id, notes ? 0 : activity_amount_of(id, amounts[id]),
                           notes ? notes : doubt, false);
    }
    task->cpu_seconds = task->usage.activities[ACTIVITY_CPU].total;
    /* A CPU's sums include the threads that found no room in the map. */
    IntervalInfo sure = *interval;
    sure.doubt = 0;
    usage_keep_counts(&task->usage, interval->counters->wanted);
    event_sums_apply(&event_sums, &sure, interval->counters->wanted, task);
    task_list_add(&snapshot->processors, task);
}

void processors_relist(const Processors *processors, Snapshot *snapshot) {
    TaskList *listed = &snapshot->processors;
    for (size_t i = 0; i < listed->count; i++)
        listed->items[i] = processors->items[listed->items[i]->processor].task;
}

void processors_free(Processors *processors) {
    for (size_t cpu = 0; cpu < processors->count; cpu++)
        task_release(processors->items[cpu].task);
    free(processors->items);
}
