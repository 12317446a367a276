#include "table/verdict/last_verdicts.h"

static void judge(LastVerdicts *last_verdicts, const Row *row, const Context *context) {
    Evidence evidence;
    const Bound bound = verdict_bound(row_verdict(row, context, last_verdicts->counted, &evidence));
    if (bound == BOUND_UNKNOWN)
        return;
    last_verdicts->bounds[bound] = bound;
    map_put(&last_verdicts->spare, last_verdict_key(row), &last_verdicts->bounds[bound]);
}

/* A sleeper is far from every threshold. */
static void judge_task(LastVerdicts *last_verdicts, const Task *task, const Context *context) {
    if (task->ran && !(task_activity(task, ACTIVITY_WAIT)->notes & NOTES_MISSING))
        judge(last_verdicts, &(Row){.task = task}, context);
}

void last_verdicts_advance(LastVerdicts *last_verdicts, const GroupTotals *grouping,
                           const Context *context) {
    const TaskList *processes = &context->snapshot->processes;
    map_clear(&last_verdicts->spare);
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        judge_task(last_verdicts, process, context);
        for (size_t j = 0; process->ran && j < process->threads.count; j++)
            judge_task(last_verdicts, process->threads.items[j], context);
    }
    for (size_t i = 0; i < grouping->count; i++) {
        const Group *group = grouping->groups[i];
        const Row row = {.group = group,
                         .members = group->members.items,
                         .member_count = (uint32_t)group->members.count};
        judge(last_verdicts, &row, context);
    }
    const Map earlier = last_verdicts->latest;
    last_verdicts->latest = last_verdicts->spare;
    last_verdicts->spare = earlier;
}

void last_verdicts_free(LastVerdicts *last_verdicts) {
    map_free(&last_verdicts->latest);
    map_free(&last_verdicts->spare);
}
