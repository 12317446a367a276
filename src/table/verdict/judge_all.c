#include "table/verdict/judge_all.h"

static void judge(LastVerdicts *verdicts, const Row *row, const Context *context) {
    Evidence evidence;
    const Verdict verdict = row_verdict(row, context, verdicts->counted, &evidence);
    last_verdicts_put(verdicts, row_key(row), verdict_bound(verdict));
}

/* A task that slept is far from every threshold, so its verdict need not be remembered. */
static void judge_task(LastVerdicts *verdicts, const Task *task, const Context *context) {
    if (task->ran && !(task_activity(task, ACTIVITY_WAIT)->notes & NOTES_MISSING))
        judge(verdicts, &(Row){.task = task}, context);
}

void last_verdicts_advance(LastVerdicts *verdicts, const GroupTotals *grouping,
                           const Context *context) {
    const TaskList *processes = &context->snapshot->processes;
    for (size_t i = 0; i < processes->count; i++) {
        const Task *process = processes->items[i];
        judge_task(verdicts, process, context);
        for (size_t j = 0; process->ran && j < process->threads.count; j++)
            judge_task(verdicts, process->threads.items[j], context);
    }
    for (size_t i = 0; i < grouping->count; i++) {
        const Row row = group_row(grouping->groups[i]);
        judge(verdicts, &row, context);
    }
    last_verdicts_commit(verdicts);
}
