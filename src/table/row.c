#include "table/row.h"

#include "table/formula.h"
#include "table/groups/group.h"
#include "table/limits.h"
#include "table/sleep_cells.h"
#include "table/verdict/evidence.h"
#include "table/verdict/topdown.h"

#include <math.h>

const char *const count_mode_names[COUNTS_MODE_COUNT] = {"rate", "delta", "total"};

/* A count and, for a ratio, what it is divided by. */
typedef struct {
    double amount, divisor;
    Notes notes;
} Fraction;

typedef struct {
    const Row *row;
    const Context *context;
} Operands;

static double per_second(double amount, double seconds, CountMode mode) {
    return mode != COUNTS_RATE ? amount : seconds > 0 ? amount / seconds : 0;
}

static Value activity_amount(const Usage *usage, size_t id, CountMode mode) {
    const Activity *activity = usage_activity(usage, id);
    if (mode == COUNTS_TOTAL)
        return (Value){activity->total, activity->total_notes};
    return (Value){per_second(activity->delta, usage->seconds, mode), activity->notes};
}

static Value event_amount(const Usage *usage, size_t event, CoreTypes core_types, bool on_cpu,
                          CountMode mode) {
    const Count *count = usage_count(usage, event);
    if (!count)
        return (Value){0, usage_tally(usage, event, mode == COUNTS_TOTAL).notes};
    const Tally *tally = mode == COUNTS_TOTAL ? &count->total : &count->delta;
    const double amount = on_cpu ? tally->enabled : tally_sum(tally, core_types);
    return (Value){per_second(amount, count->seconds, mode), tally->notes};
}

static Fraction share_fraction(const Usage *usage, Share share, const Events *events,
                               CountMode mode) {
    const Slots slots = topdown_slots(usage, share, events, mode == COUNTS_TOTAL);
    const Count *count = usage_count(usage, EVENT_TOPDOWN);
    const double seconds = count ? count->seconds : 0;
    return (Fraction){per_second(slots.taken, seconds, mode), per_second(slots.all, seconds, mode),
                      slots.notes};
}

static Fraction usage_fraction(const Usage *usage, const Column *column, const Events *events,
                               CountMode mode) {
    if (column->share)
        return share_fraction(usage, column->share, events, mode);
    Value first;
    Value second = {0};
    if (column->metric == METRIC_IO) {
        first = activity_amount(usage, ACTIVITY_READ, mode);
        const Value written = activity_amount(usage, ACTIVITY_WRITE, mode);
        first = (Value){first.number + written.number, notes_merge(first.notes, written.notes)};
    } else if (column->metric == METRIC_USER) {
        first = activity_amount(usage, ACTIVITY_CPU, mode);
        const Value system = activity_amount(usage, ACTIVITY_SYSTEM, mode);
        first = (Value){first.number > system.number ? first.number - system.number : 0,
                        notes_merge(first.notes, system.notes)};
    } else if (column->metric == METRIC_ACTIVITY + ACTIVITY_MEMORY_WAIT) {
        /* Nothing is kept for a task that has only slept. */
        first = activity_amount(usage, ACTIVITY_MEMORY_WAIT, mode);
        const Value cpu = activity_amount(usage, ACTIVITY_CPU, mode);
        if (first.notes == NOTE_PENDING && cpu.number == 0)
            first = cpu;
    } else if (column->metric >= METRIC_ACTIVITY) {
        first = activity_amount(usage, column->metric - (size_t)METRIC_ACTIVITY, mode);
    } else if (column->kind != COLUMN_RATIO) {
        first = event_amount(usage, column->metric, ALL_CORE_TYPES, false, mode);
    } else {
        const bool on_cpu = column->divisor == METRIC_ON_CPU;
        const size_t divisor = on_cpu ? column->metric : column->divisor;
        const CoreTypes both =
            events->items[column->metric].counted_on & events->items[divisor].counted_on;
        first = event_amount(usage, column->metric, both, false, mode);
        second = event_amount(usage, divisor, both, on_cpu, mode);
    }
    return (Fraction){first.number, second.number, notes_merge(first.notes, second.notes)};
}

static void add_term(Fraction *sum, SumNotes *notes, Fraction term, const Column *column,
                     bool matters) {
    if (sum_notes_add(notes, term.notes, matters)) {
        sum->amount += term.amount;
        sum->divisor += term.divisor;
    } else if (column->share == SHARE_MEMORY) {
        /* Its slots still count, or the share could pass the backend's. */
        sum->divisor += term.divisor;
    }
}

static Fraction member_fraction(const Row *row, const Column *column, const Events *events,
                                CountMode mode) {
    Fraction sum = {0};
    SumNotes notes = {0};
    for (size_t i = 0; i < row->member_count; i++) {
        const Task *member = row->members[i];
        const bool ran =
            mode == COUNTS_TOTAL ? member->usage.activities[ACTIVITY_CPU].total > 0 : member->ran;
        add_term(&sum, &notes, usage_fraction(&member->usage, column, events, mode), column, ran);
        /* A branch keeps the totals of those that have ended. */
        if (row->task && member->departed && mode == COUNTS_TOTAL)
            add_term(&sum, &notes, usage_fraction(member->departed, column, events, mode), column,
                     true);
    }
    sum.notes = sum_notes(&notes, 0);
    return sum;
}

static Notes machine_notes(const Column *column, const Events *events) {
    if (column->metric >= EVENT_MAX)
        return column->metric == METRIC_ACTIVITY + ACTIVITY_MEMORY_WAIT ? events->memory_wait.notes
                                                                        : 0;
    const Event *event = &events->items[column->metric];
    if (column->kind != COLUMN_RATIO)
        return event->notes;
    if (column->divisor != METRIC_ON_CPU) {
        const Event *divisor = &events->items[column->divisor];
        const Notes notes = notes_merge(event->notes, divisor->notes);
        return notes & NOTES_MISSING || event->counted_on & divisor->counted_on ? notes
                                                                                : NOTE_UNSUPPORTED;
    }
    /* The time includes the kernel's share even where the cycles do not. */
    return notes_merge(event->notes, event->exclude_kernel ? NOTE_PARTIAL : 0);
}

static bool misses_descendants(const Row *branch, CountMode mode) {
    for (size_t i = 0; i < branch->member_count; i++)
        if (mode == COUNTS_TOTAL ? branch->members[i]->ever_lost_children
                                 : branch->members[i]->lost_children)
            return true;
    return false;
}

static Fraction row_fraction(const Row *row, const Column *column, const Events *events,
                             CountMode mode) {
    const Notes machine = machine_notes(column, events);
    if (machine & NOTES_MISSING)
        return (Fraction){.notes = notes_merge(machine, 0)};
    Fraction fraction;
    if (row->group && mode == COUNTS_TOTAL)
        fraction = usage_fraction(&row->group->sum, column, events, mode);
    else if (row->group || row->members)
        fraction = member_fraction(row, column, events, mode);
    else
        fraction = usage_fraction(&row->task->usage, column, events, mode);
    if (row->group && (mode == COUNTS_TOTAL ? row->group->ever_short : row->group->is_short))
        fraction.notes |= NOTE_PARTIAL;
    if (row->task && row->members && misses_descendants(row, mode))
        fraction.notes |= NOTE_PARTIAL;
    if (row->task && row->task->ended_unseen && mode == COUNTS_RATE)
        fraction.notes |= NOTE_PARTIAL;
    fraction.notes = notes_merge(fraction.notes, machine);
    return fraction;
}

static Value counted_value(const Row *row, const Column *column, const Context *context) {
    const CountMode mode = column->kind == COLUMN_RATE ? COUNTS_RATE : context->mode;
    const Fraction fraction = row_fraction(row, column, context->events, mode);
    Value value = {fraction.notes & NOTES_MISSING ? 0 : fraction.amount, fraction.notes};
    if (column->kind != COLUMN_COUNT)
        value.number *= column->scale;
    if (column->attributed && value.number > 0)
        value.notes |= NOTE_APPROXIMATE;
    if (column->per_cpu)
        return value_divide(value, (Value){(double)context->snapshot->system.cpus.count, 0});
    return column->kind == COLUMN_RATIO ? value_divide(value, (Value){fraction.divisor, 0}) : value;
}

/* A process's CPU clock cannot be read once it has ended, so its time may lack the last part. */
static Notes cpu_doubt(const Usage *usage) {
    return usage->activities[ACTIVITY_CPU].total_notes & NOTES_ESTIMATE;
}

static Notes field_doubt(const Task *task, Format format) {
    /* A summary's peak of memory comes from the same accounts as its CPU time. */
    if ((format == FORMAT_CPU_TIME && (task->summary || task->ended)) ||
        (format == FORMAT_BYTES && task->summary))
        return cpu_doubt(&task->usage);
    return format == FORMAT_DURATION && task->ended_unseen ? NOTE_APPROXIMATE : 0;
}

static double number_of(const Task *task, const Column *column, const Snapshot *snapshot) {
    if (column->number)
        return column->number(task, snapshot);
    const double number = field_number(task_field_holder(task, column->field, column->source),
                                       &task_field_table[column->field]);
    return column->in_ticks ? number * snapshot->system.tick_seconds : number;
}

static Cell field_cell(const Task *task, const Column *column, const Snapshot *snapshot) {
    if (task->summary && !column->summarised)
        return (Cell){.value.notes = NOTE_BLANK};
    if (column->source == SOURCE_WAITS_FOR && !snapshot->system_wide)
        return (Cell){.value.notes = NOTE_DISABLED};
    if (column->source == SOURCE_DESCRIPTORS && task->process->ended)
        return (Cell){.value.notes = NOTE_BLANK};
    Notes notes = task_source_notes(task, column->source, snapshot->offline);
    /* The fallback for memory is the rounded figure in `stat`, and for a command line the name. */
    if (notes == NOTE_PENDING && column->has_fallback)
        notes = column->is_command || task->summary ? 0 : NOTE_APPROXIMATE;
    if (column->source == SOURCE_SLEEP)
        notes = sleep_cell_notes(task, column, snapshot);
    if (notes & NOTES_MISSING)
        return (Cell){.value.notes = notes};
    if (column->format != FORMAT_TEXT) {
        const double number = number_of(task, column, snapshot);
        const Notes unknown = snapshot->offline ? NOTE_OFFLINE : NOTE_UNSUPPORTED;
        const Notes doubt = notes | field_doubt(task, column->format);
        return (Cell){.value = isnan(number) ? (Value){0, unknown} : (Value){number, doubt}};
    }
    const char *text = column->text
                           ? column->text(task)
                           : field_text(task_field_holder(task, column->field, column->source),
                                        &task_field_table[column->field]);
    const bool unsure = column->source == SOURCE_WAITS_FOR && snapshot->waits_for_lost;
    return (Cell){.text = text ? text : "", .value.notes = notes | (unsure ? NOTE_PARTIAL : 0)};
}

static Value field_sum(const Row *row, const Column *column, const Snapshot *snapshot) {
    double sum = 0;
    SumNotes notes = {0};
    /* A fold has only ended members. Their peaks of memory do not add up. */
    const bool with_ended = row->group && row->group->kind == GROUP_FOLD && !column->source;
    for (size_t i = 0; i < row->member_count; i++) {
        if (row->members[i]->ended && !with_ended)
            continue;
        const Value value = field_cell(row->members[i], column, snapshot).value;
        sum += sum_notes_add(&notes, value.notes, true) ? value.number : 0;
    }
    return (Value){sum, sum_notes(&notes, 0)};
}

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

/* The fields that a group shows of its first member. */
static bool is_common(const Group *group, const Column *column) {
    if (group->kind == GROUP_OF_CPU)
        return column == group->column || column->is_command || column->format == FORMAT_CPU_TIME;
    return group->kind == GROUP_FOLD && (column->hue == HUE_OWNER || column->hue == HUE_STATE ||
                                         column == column_find_builtin("COMM"));
}

static Cell measured_cell(const Row *row, const Column *column, const Context *context) {
    if (column->kind == COLUMN_VERDICT)
        return verdict_cell(row, context);
    if (column->kind == COLUMN_LIMIT)
        return limit_cell(row_tasks(row), column, context->snapshot);
    if (column->kind == COLUMN_FORMULA) {
        const Operands operands = {row, context};
        const Value seconds = {span(row, column, context),
                               row->task ? field_doubt(row->task, FORMAT_DURATION) : 0};
        return (Cell){.value = formula_evaluate(column->formula, seconds, operand, &operands)};
    }
    if (column->kind != COLUMN_FIELD)
        return (Cell){.value = counted_value(row, column, context)};
    if (row->group && column->field == TASK_FIELD_cpu_seconds && context->mode == COUNTS_TOTAL)
        return (Cell){
            .value = {row->group->cpu_seconds,
                      cpu_doubt(&row->group->sum) | (row->group->ever_short ? NOTE_PARTIAL : 0)}};
    if (row->group && row->member_count > 0 && is_common(row->group, column))
        return field_cell(row->members[0], column, context->snapshot);
    if (row->group && row->group->kind == GROUP_OF_CPU && column != row->group->column)
        return (Cell){.value.notes = NOTE_BLANK};
    if (column->summed && (row->group || row->members))
        return (Cell){.value = field_sum(row, column, context->snapshot)};
    if (column->source == SOURCE_SLEEP && row->member_count > 0)
        return field_cell(sleep_typical_member(row), column, context->snapshot);
    if (!row->group)
        return field_cell(row->task, column, context->snapshot);
    return column == row->group->column && row->group->kind != GROUP_FOLD
               ? (Cell){.text = row->group->name}
               : (Cell){.value.notes = NOTE_BLANK};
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

double row_evidence(const Row *row, const Column *column, const Context *context) {
    const CountMode mode = context->mode == COUNTS_TOTAL ? COUNTS_TOTAL : COUNTS_DELTA;
    const Fraction fraction = row_fraction(row, column, context->events, mode);
    return column->divisor == METRIC_ON_CPU ? fraction.amount : fraction.divisor;
}
