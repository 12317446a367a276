#include "ui/table/subject.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "ui/table/selection.h"

static const double rest_seconds = 0.2;
static const double busy_percent = 20;

static bool all_have_verdicts(const Ui *ui) {
    return engine_needs(ui->engine)->wants.verdict;
}

/* Returns whether a verdict has been asked for, so that its waits are worth measuring. */
static bool find_chosen(const Ui *ui, Row *subject) {
    const TaskKey focus = engine_plan(ui->engine)->focus;
    const Row *row = selection_row(ui);
    if (focus.pid)
        *subject = (Row){.task = snapshot_find(engine_snapshot(ui->engine), focus)};
    else if (row && (all_have_verdicts(ui) || (ui->table.anchored && row->task)))
        *subject = *row;
    else
        *subject = (Row){0};
    return subject->task || subject->group;
}

static Value cpu_percent(const Ui *ui, const Row *row) {
    const Context context = {engine_snapshot(ui->engine), engine_events(ui->engine), COUNTS_RATE,
                             NULL};
    return row_cell(row, column_find_builtin("PERCENT_CPU"), &context).value;
}

static bool is_busy(const Ui *ui, const Row *row) {
    const Value cpu = cpu_percent(ui, row);
    return row->task && !row->task->ended && !value_missing(cpu) && cpu.number >= busy_percent;
}

bool subject_find(const Ui *ui, Row *subject) {
    if (find_chosen(ui, subject))
        return true;
    const Row *row = engine_plan(ui->engine)->focus.pid ? NULL : selection_row(ui);
    if (row && is_busy(ui, row))
        *subject = *row;
    return subject->task != NULL;
}

void subject_follow_selection(Ui *ui) {
    Plan *plan = engine_plan(ui->engine);
    Row row;
    /* Even where all have verdicts, only the subject's rivals and objects are named. */
    const bool needed = !ui->view && find_chosen(ui, &row) && row.task;
    const TaskKey key = needed ? row.task->process->key : (TaskKey){0};
    double *due = &ui->table.subject_due;
    const bool is_branch = needed && row.members;
    if (plan->paused ||
        (task_key_equal(key, plan->subject) && is_branch == plan->subject_is_branch)) {
        *due = 0;
    } else if (*due == 0) {
        *due = clock_steady() + rest_seconds;
    } else if (clock_steady() >= *due) {
        /* Not by ui_apply(), whose early refreshes would shuffle the rows under the cursor. */
        plan->subject = key;
        plan->subject_is_branch = is_branch;
        engine_apply(ui->engine);
        selection_find(ui);
        *due = 0;
    }
}

/* Measuring waits loads a BPF probe, which the first screen must not pay for. Without them, the
 * figures in hand still say where the CPU time goes. */
static Verdict judge_cpu_time(Value cpu, Evidence *evidence) {
    static const Indicator waits[] = {INDICATOR_WAIT,    INDICATOR_THROTTLED,   INDICATOR_WAIT_TIME,
                                      INDICATOR_LOCK,    INDICATOR_BEHIND,      INDICATOR_DISK,
                                      INDICATOR_BLOCKED, INDICATOR_MAJOR_FAULTS};
    for (size_t i = 0; i < LENGTH(waits); i++)
        evidence->indicators[waits[i]] = (Value){0, NOTE_UNSUPPORTED};
    evidence->indicators[INDICATOR_ACTIVE] = cpu;
    return rules_judge(evidence, BOUND_UNKNOWN);
}

static Verdict judge(const Ui *ui, const Row *row, Evidence *evidence) {
    const Needs *needs = engine_needs(ui->engine);
    const Context context = engine_context(ui->engine);
    const bool focused = row->task && !row->members && !task_is_thread(row->task) &&
                         task_key_equal(row->task->key, needs->focus);
    const Verdict verdict = row_verdict(
        row, &context, needs->wants.events | (focused ? needs->focus_events : 0), evidence);
    /* A branch that uses little CPU may be waiting for one, unless its members' waits are known. */
    const Sources measured =
        context.snapshot->past ? context.snapshot->measured : needs->wants.sources;
    if (row->members && !(measured & SOURCE_WAIT) && verdict_bound(verdict) == BOUND_IDLE)
        return (Verdict){NULL, NOTE_PENDING};
    if (!verdict.rule && !all_have_verdicts(ui) && is_busy(ui, row))
        return judge_cpu_time(cpu_percent(ui, row), evidence);
    return verdict;
}

const Column *subject_advice_column(const Ui *ui, const BoundAdvice *advice) {
    for (size_t i = 0; i < LENGTH(advice->columns) && advice->columns[i]; i++) {
        const Column *column = column_find_builtin(advice->columns[i]);
        if (!column_why_missing(column, engine_events(ui->engine), NULL))
            return column;
    }
    return NULL;
}

/* By sorting, or with -e. */
static bool has_chosen_event(const Ui *ui) {
    const Column *sort = engine_plan(ui->engine)->query.sort;
    Wants wants = {0};
    column_add_wants(sort, &wants);
    bool chosen = sort->sampled_as ||
                  (wants.events & events_countable(engine_events(ui->engine)) && !sort->share);
    for (size_t i = 0; i < ui->extras->count; i++)
        chosen = chosen || *ui->extras->items[i] == '{';
    return chosen;
}

const BoundAdvice *subject_advice_for(const Ui *ui, Bound bound) {
    /* Where no verdicts are shown, a sleeper is more likely waited for than asked why it sleeps. */
    if (bound == BOUND_UNKNOWN || has_chosen_event(ui) ||
        (bound == BOUND_IDLE && !all_have_verdicts(ui)))
        return NULL;
    const BoundAdvice *advice = &bound_advice[bound];
    /* Threads block in the kernel. */
    if (advice->off_cpu)
        return engine_counting_support(ui->engine)->scope == SCOPE_USER_KERNEL ? advice : NULL;
    return subject_advice_column(ui, advice) ? advice : NULL;
}

Bound subject_bound(Ui *ui) {
    Row row;
    Evidence evidence;
    return subject_find(ui, &row) ? verdict_bound(judge(ui, &row, &evidence)) : BOUND_UNKNOWN;
}

const BoundAdvice *subject_advice(Ui *ui) {
    return subject_advice_for(ui, subject_bound(ui));
}

static Chain chain_of(const Ui *ui, const Row *row, Bound bound) {
    return row->task && !row->members ? chain_follow(engine_snapshot(ui->engine), row->task, bound)
                                      : (Chain){0};
}

/* The last process on the chain that is watched; NULL if there is none, or nothing is held up. */
static const Task *destination_of(const Ui *ui, const Chain *chain, Bound bound) {
    for (size_t i = chain->count; bound != BOUND_IDLE && i-- > 1;)
        if (selection_covers(&engine_needs(ui->engine)->selection, chain->links[i].task))
            return chain->links[i].task;
    return NULL;
}

JudgedRow subject_judge(const Ui *ui, const Row *row) {
    JudgedRow judged = {.row = row};
    judged.verdict = judge(ui, row, &judged.evidence);
    const Bound bound = verdict_bound(judged.verdict);
    judged.chain = chain_of(ui, row, bound);
    judged.destination = destination_of(ui, &judged.chain, bound);
    return judged;
}

Chain subject_chain(const Ui *ui, const Task **destination) {
    Row row;
    const JudgedRow judged = subject_find(ui, &row) ? subject_judge(ui, &row) : (JudgedRow){0};
    *destination = judged.destination;
    return judged.chain;
}
