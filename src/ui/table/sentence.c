#include "ui/table/sentence.h"

#include "base/text.h"
#include "engine/past.h"
#include "table/groups/group.h"
#include "ui/table/alerts.h"
#include "ui/table/cells.h"
#include "ui/table/key_hints.h"
#include "ui/table/selection.h"
#include "ui/table/subject.h"
#include "ui/widgets/wording.h"

#include <stdio.h>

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
    const JudgedRow judged = subject_judge(ui, row);
    const Bound bound = verdict_bound(judged.verdict);
    const bool leads_on = judged.destination != NULL;
    const BoundAdvice *advice = subject_advice_for(ui, bound);
    const char *shows = advice ? advice->shows : bound == BOUND_MEMORY ? "data" : "functions";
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
    if (subject_find(ui, &row) && !engine_snapshot(ui->engine)->offline)
        key_hints_draw(ui, pen, NULL);
}

void sentence_draw(Ui *ui, Pen pen) {
    Row row;
    if (!subject_find(ui, &row)) {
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
