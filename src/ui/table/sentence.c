#include "ui/table/sentence.h"

#include "base/text.h"
#include "engine/past.h"
#include "table/groups/group.h"
#include "ui/table/alerts.h"
#include "ui/table/cells.h"
#include "ui/table/key_hints.h"
#include "ui/table/selection.h"
#include "ui/table/subject.h"
#include "ui/table/table_view.h"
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
    const WordsLength drops_second = judged->chain.count > 1 ? WORDS_SHORTER : WORDS_SHORTEST;
    if (rule && (length < drops_second || judged->chain.count == 0))
        advice_add_second_cause(text, rule, &judged->evidence);
    buffer_add(text, ".");
}

/* Each starts with a space, unless it is empty. */
typedef struct {
    char all[64], best[64];
} SentenceKeys;

/* `enter` is what Enter does unless the sentence names a process to go to. */
static SentenceKeys keys_for(const Ui *ui, const JudgedRow *judged, const char *enter) {
    SentenceKeys keys = {"", ""};
    if (ui->prompt.label)
        return keys;
    const Bound bound = verdict_bound(judged->verdict);
    const BoundAdvice *advice = subject_advice_for(ui, bound);
    const char *shows = advice ? advice->shows : bound == BOUND_MEMORY ? "data" : "functions";
    const char *opens = judged->destination ? "Enter: go there" : enter;
    char samples[32] = "";
    if (key_hints_may_sample(ui, judged->row->task))
        snprintf(samples, sizeof samples, "f: %s", shows);
    snprintf(keys.all, sizeof keys.all, " %s%s%s", opens, *opens && *samples ? ", " : "", samples);
    snprintf(keys.best, sizeof keys.best, " %s",
             judged->destination || !*samples ? opens : samples);
    return keys;
}

/* Where room is short, the name goes first, and then all keys but one. A sentence about a sleep
 * gives up its details, and at last its end, for that key. */
static void draw_verdict(Ui *ui, Pen pen, const Row *row, const char *name, const char *enter) {
    const JudgedRow judged = subject_judge(ui, row);
    const Bound bound = verdict_bound(judged.verdict);
    const SentenceKeys keys = keys_for(ui, &judged, enter);
    Buffer *text = &ui->scratch;
    int room = -1;
    const int least_room = judged.chain.count > 0 ? text_width(keys.best, false) : 0;
    for (WordsLength length = 0; room < least_room && length < WORDS_LENGTH_COUNT; length++) {
        compose(ui, &judged, length, text);
        room = pen_room(&pen) - text_width(text->data, ui->canvas.unicode);
    }
    const int spare = room - text_width(keys.all, false);
    if (*name && text_width(name, ui->canvas.unicode) + 2 <= spare)
        pen_format(&pen, LOOK_PROGRAM, "%s: ", name);
    const bool coloured = bound > BOUND_IDLE && judged.verdict.rule;
    const int text_room = pen_room(&pen) - least_room;
    Pen words = pen_take(&pen, clamp(text_width(text->data, ui->canvas.unicode), 0, text_room));
    pen_write_marked(&words, coloured ? cell_bound_look(bound) : LOOK_PLAIN, text->data);
    wording_write_whole(&pen, LOOK_LABEL, spare < 0 ? keys.best : keys.all);
}

static bool is_selection_in_sight(const Ui *ui) {
    const RowRange sight = table_view_sight(ui);
    const size_t cursor = ui->table.list.cursor;
    return cursor >= sight.first && cursor < sight.first + sight.count;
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
        return;
    }
    if (alerts_draw(ui, &pen, &row))
        return;
    const char *name = row.group ? group_title(row.group) : row.task->comm;
    /* Without the name it would be read as a sentence about one of the rows in sight. */
    if (!is_selection_in_sight(ui)) {
        pen_format(&pen, LOOK_PROGRAM, "%s: ", name);
        name = "";
    }
    draw_verdict(ui, pen, &row, name, row.group ? "Enter: members" : "Enter: details");
}

void sentence_draw_focus(Ui *ui, Pen pen, const Task *process) {
    const Row row = {.task = process};
    pen_take(&pen, 1);
    if (!alerts_draw(ui, &pen, &row))
        draw_verdict(ui, pen, &row, "", "");
}
