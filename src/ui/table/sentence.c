#include "ui/table/sentence.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "engine/past.h"
#include "table/groups/group.h"
#include "ui/table/alerts.h"
#include "ui/table/cells.h"
#include "ui/table/key_hints.h"
#include "ui/table/selection.h"
#include "ui/widgets/wording.h"

#include <stdio.h>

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

/* Returns whether there is a row to speak of. A busy top row is explained before it is chosen. */
static bool find_subject(const Ui *ui, Row *subject) {
    if (find_chosen(ui, subject))
        return true;
    const Row *row = engine_plan(ui->engine)->focus.pid ? NULL : selection_row(ui);
    if (row && is_busy(ui, row))
        *subject = *row;
    return subject->task != NULL;
}

void sentence_follow_selection(Ui *ui) {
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

const Column *sentence_lead_column(const Ui *ui, const BoundAdvice *lead) {
    for (size_t i = 0; i < LENGTH(lead->columns) && lead->columns[i]; i++) {
        const Column *column = column_find_builtin(lead->columns[i]);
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

/* Where no verdicts are shown, a sleeper is more likely waited for than asked why it sleeps. */
static const BoundAdvice *lead_of(const Ui *ui, Bound bound) {
    if (bound == BOUND_UNKNOWN || has_chosen_event(ui) ||
        (bound == BOUND_IDLE && !all_have_verdicts(ui)))
        return NULL;
    const BoundAdvice *lead = &bound_advice[bound];
    /* Threads block in the kernel. */
    if (lead->off_cpu)
        return engine_counting_support(ui->engine)->scope == SCOPE_USER_KERNEL ? lead : NULL;
    return sentence_lead_column(ui, lead) ? lead : NULL;
}

Bound sentence_bound(Ui *ui) {
    Row row;
    Evidence evidence;
    return find_subject(ui, &row) ? verdict_bound(judge(ui, &row, &evidence)) : BOUND_UNKNOWN;
}

const BoundAdvice *sentence_lead(Ui *ui) {
    return lead_of(ui, sentence_bound(ui));
}

static void describe_unknown(const Ui *ui, const Row *row, Notes notes, Buffer *out) {
    const Task *task = row->members ? NULL : row->task;
    if (task && task->ended)
        buffer_add(out, "It has ended");
    else if (notes != NOTE_PENDING)
        buffer_format(out, "No verdict: %s", notes_first(notes)->meaning);
    else if (task && !task->ran && task->thread_count == 1 && task->state[0] == 'S')
        buffer_add(out, "Sleeps");
    else if (engine_plan(ui->engine)->paused || engine_time_mode(ui->engine) != TIME_MODE_LIVE)
        buffer_add(out, "No verdict: its waits were not measured then");
    else
        buffer_add(out, "Measuring what holds it back..");
}

static void add_rival(const Ui *ui, const Row *row, Buffer *out) {
    const Context context = engine_context(ui->engine);
    const char *rival = row_cell(row, column_find_builtin("WAITS_FOR"), &context).text;
    if (rival && *rival && !row->members)
        buffer_format(out, ", mostly behind %s", rival);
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

Chain sentence_chain(const Ui *ui, const Task **destination) {
    Row row;
    Evidence evidence;
    *destination = NULL;
    if (!find_subject(ui, &row))
        return (Chain){0};
    const Bound bound = verdict_bound(judge(ui, &row, &evidence));
    const Chain chain = chain_of(ui, &row, bound);
    *destination = destination_of(ui, &chain, bound);
    return chain;
}

typedef struct {
    const Row *row;
    Evidence evidence;
    Verdict verdict;
    Chain chain;
} JudgedRow;

static void compose(const Ui *ui, const JudgedRow *judged, WordsLength length, Buffer *text) {
    const Rule *rule = judged->verdict.rule;
    buffer_truncate(text, 0);
    if (judged->chain.count > 0)
        chain_add_sentence(text, &judged->chain, rule->bound, length);
    else if (rule)
        advice_add_sentence(text, rule, &judged->evidence);
    else
        describe_unknown(ui, judged->row, judged->verdict.notes, text);
    if (rule && rule->bound == BOUND_CPU_WAIT)
        add_rival(ui, judged->row, text);
    if (rule && (length != WORDS_SHORTEST || judged->chain.count < 2))
        advice_add_second_cause(text, rule, &judged->evidence);
    buffer_add(text, ".");
}

/* Where room is short, the name goes first, and then all keys but one. A sentence about a sleep
 * gives up its details, and at last its end, for that key. */
static void draw_verdict(Ui *ui, Pen pen, const Row *row, const char *name, const char *enter) {
    if (alerts_draw(ui, &pen, row))
        return;
    JudgedRow judged = {.row = row};
    judged.verdict = judge(ui, row, &judged.evidence);
    const Bound bound = verdict_bound(judged.verdict);
    judged.chain = chain_of(ui, row, bound);
    const bool leads_on = destination_of(ui, &judged.chain, bound) != NULL;
    const BoundAdvice *lead = lead_of(ui, bound);
    const char *shows = lead ? lead->shows : bound == BOUND_MEMORY ? "data" : "functions";
    const char *opens = leads_on ? "Enter: go there" : enter;
    char samples[32] = "";
    if (key_hints_may_sample(ui, row->task))
        snprintf(samples, sizeof samples, "f: %s", shows);
    char keys[2][64];
    snprintf(keys[0], sizeof keys[0], " %s%s%s", opens, *opens && *samples ? ", " : "", samples);
    snprintf(keys[1], sizeof keys[1], " %s", leads_on || !*samples ? opens : samples);

    Buffer *text = &ui->scratch;
    int room = -1;
    const int least_room = judged.chain.count > 0 ? text_width(keys[1], false) : 0;
    for (WordsLength length = 0; room < least_room && length < WORDS_LENGTH_COUNT; length++) {
        compose(ui, &judged, length, text);
        room = pen_room(&pen) - text_width(text->data, ui->canvas.unicode);
    }
    const int spare = room - text_width(keys[0], false);
    if (*name && text_width(name, ui->canvas.unicode) + 2 <= spare)
        pen_format(&pen, LOOK_PROGRAM, "%s: ", name);
    const bool coloured = bound > BOUND_IDLE && judged.verdict.rule;
    const int text_room = pen_room(&pen) - least_room;
    Pen words = pen_take(&pen, clamp(text_width(text->data, ui->canvas.unicode), 0, text_room));
    pen_write_marked(&words, coloured ? cell_bound_look(bound) : LOOK_PLAIN, text->data);
    wording_write_whole(&pen, LOOK_LABEL, keys[spare < 0]);
}

void sentence_draw_other_keys(const Ui *ui, Pen *pen) {
    Row row;
    if (find_subject(ui, &row) && !engine_snapshot(ui->engine)->offline)
        key_hints_draw(ui, pen, NULL);
}

void sentence_draw(Ui *ui, Pen pen) {
    Row row;
    if (!find_subject(ui, &row)) {
        key_hints_draw(ui, &pen, selection_row(ui));
    } else if (row.group) {
        draw_verdict(ui, pen, &row, group_title(row.group), "Enter: members");
    } else {
        draw_verdict(ui, pen, &row, row.task->comm, "Enter: details");
    }
}

void sentence_draw_focus(Ui *ui, Pen pen, const Task *process) {
    pen_take(&pen, 1);
    draw_verdict(ui, pen, &(Row){.task = process}, "", "");
}
