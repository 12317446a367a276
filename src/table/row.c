#include "table/row.h"

#include "table/count_cells.h"
#include "table/field_cells.h"
#include "table/formula.h"
#include "table/groups/group.h"
#include "table/limits.h"
#include "table/verdict/evidence.h"

const char *const count_mode_names[COUNTS_MODE_COUNT] = {"rate", "delta", "total"};

typedef struct {
    const Row *row;
    const Context *context;
} Operands;

static Cell operand(const void *context, const Column *column) {
    const Operands *operands = context;
    return row_cell(operands->row, column, operands->context);
}

/* For a task that started after the totals did, /proc counts from its start, but its counters only
 * from the refresh that found it. */
static double total_span(const Task *task, const Column *formula, const Snapshot *snapshot) {
    double seconds = snapshot->now - task->counted_since;
    if (!task->summary && task->counted_since > snapshot->totals_since) {
        Wants wants = {0};
        column_add_wants(formula, &wants);
        const double age = snapshot_age_of(snapshot, task);
        if (!wants.events && age <= snapshot->now - snapshot->totals_since + snapshot->interval)
            seconds = age;
    }
    return seconds > 0 ? seconds : 0;
}

/* The value of SECONDS in a formula: the time that the counts of this mode cover. */
static double span(const Row *row, const Column *formula, const Context *context) {
    const Snapshot *snapshot = context->snapshot;
    const bool single = row->task && !row->members;
    if (context->mode == COUNTS_DELTA)
        return single && row->task->ran ? row->task->usage.seconds : snapshot->interval;
    if (context->mode == COUNTS_TOTAL)
        return single ? total_span(row->task, formula, snapshot)
                      : snapshot->now - snapshot->totals_since;
    return 1;
}

uint64_t row_key(const Row *row) {
    if (row->group)
        return ~row->group->serial;
    const uint64_t branch_bit = (uint64_t)(row->members != NULL) << 62;
    return row->task ? task_slot(row->task) ^ row->task->key.start_ticks << 24 ^ branch_bit : 0;
}

Verdict row_verdict(const Row *row, const Context *context, EventSet counted, Evidence *evidence) {
    const Context rates = {context->snapshot, context->events, COUNTS_RATE, NULL};
    *evidence = evidence_gather(operand, &(Operands){row, &rates}, context->events,
                                counted & evidence_events(context->events));
    /* The waits of its last interval were lost when it ended. */
    if (row->task && row->task->ended && !row->members)
        return (Verdict){NULL, NOTE_BLANK};
    const Verdict verdict =
        rules_judge(evidence, last_verdict_of(context->last_verdicts, row_key(row)));
    /* A new process may have existed for only a part of the interval, so it is not called idle. */
    if (row->task && row->task->born && verdict_bound(verdict) == BOUND_IDLE)
        return (Verdict){NULL, NOTE_PENDING};
    return verdict;
}

static Cell verdict_cell(const Row *row, const Context *context) {
    Evidence evidence;
    const Verdict verdict = row_verdict(row, context, ~(EventSet)0, &evidence);
    return (Cell){{0, verdict.notes}, verdict.rule ? bound_names[verdict.rule->bound] : NULL};
}

static Cell measured_cell(const Row *row, const Column *column, const Context *context) {
    if (column->kind == COLUMN_VERDICT)
        return verdict_cell(row, context);
    /* A branch's row names its root, so it does not show how another member ended. */
    if (column->kind == COLUMN_LIMIT && column->source == SOURCE_EXIT && row->task)
        return limit_cell((TaskSpan){&row->task, 1}, column, context->snapshot);
    if (column->kind == COLUMN_LIMIT)
        return limit_cell(row_tasks(row), column, context->snapshot);
    if (column->kind == COLUMN_FORMULA) {
        const Operands operands = {row, context};
        const Value seconds = {span(row, column, context),
                               row->task ? field_duration_notes(row->task) : 0};
        return (Cell){.value = formula_evaluate(column->formula, seconds, operand, &operands)};
    }
    if (column->kind == COLUMN_FIELD)
        return field_cell(row, column, context);
    return (Cell){.value = count_cell_value(row, column, context)};
}

/* In the past, a value that was not being measured is not pending, but not recorded. */
Cell row_cell(const Row *row, const Column *column, const Context *context) {
    const Snapshot *snapshot = context->snapshot;
    Cell cell = measured_cell(row, column, context);
    if (snapshot->past && cell.value.notes & NOTE_PENDING && column->source & ~snapshot->measured)
        cell.value.notes = NOTE_NOT_RECORDED;
    return cell;
}

bool row_meets(const Row *row, const Column *condition, const Context *context) {
    if (!condition)
        return true;
    const Value truth = row_cell(row, condition, context).value;
    return !value_missing(truth) && truth.number != 0;
}
