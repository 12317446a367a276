#include "table/count_cells.h"

#include "table/groups/group.h"
#include "table/verdict/topdown.h"

/* A count and, for a ratio, what it is divided by. */
typedef struct {
    double amount, divisor;
    Notes notes;
} Fraction;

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
        first = value_add(activity_amount(usage, ACTIVITY_READ, mode),
                          activity_amount(usage, ACTIVITY_WRITE, mode));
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
        /* A task that lacks the memory share still adds its slots. Otherwise the sum's memory
         * share could exceed its backend share, of which it is a part. */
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

/* The notes that apply to the column in every row, because of what this machine can count. */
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
    if (row->group && (mode == COUNTS_TOTAL ? row->group->ever_incomplete : row->group->incomplete))
        fraction.notes |= NOTE_PARTIAL;
    if (row->task && row->members && misses_descendants(row, mode))
        fraction.notes |= NOTE_PARTIAL;
    if (row->task && row->task->ended_unseen && mode == COUNTS_RATE)
        fraction.notes |= NOTE_PARTIAL;
    fraction.notes = notes_merge(fraction.notes, machine);
    return fraction;
}

Value count_cell_value(const Row *row, const Column *column, const Context *context) {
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

double row_evidence(const Row *row, const Column *column, const Context *context) {
    const CountMode mode = context->mode == COUNTS_TOTAL ? COUNTS_TOTAL : COUNTS_DELTA;
    const Fraction fraction = row_fraction(row, column, context->events, mode);
    return column->divisor == METRIC_ON_CPU ? fraction.amount : fraction.divisor;
}
