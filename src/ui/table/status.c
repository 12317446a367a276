#include "ui/table/status.h"

#include "base/alloc.h"
#include "base/text.h"
#include "table/limits.h"
#include "ui/meters/coverage.h"
#include "ui/table/sentence.h"
#include "ui/table/wait_estimate.h"
#include "ui/widgets/wording.h"

#include <ctype.h>

enum { MESSAGE_LINES_MAX = 4 };

/* Screens that need no PMU, best first. */
static const char *const screens_without_pmu[] = {"Bottleneck", "Kernel", "I/O"};

const char *status_why_missing(const Ui *ui, const Column *column) {
    const char *obstacle =
        limit_obstacle(column, engine_snapshot(ui->engine), engine_events(ui->engine));
    if (obstacle)
        return obstacle;
    return column_why_missing(column, engine_events(ui->engine),
                              engine_counting_support(ui->engine)->obstacle);
}

static void name_what_works(const Ui *ui, Buffer *out) {
    buffer_truncate(out, 0);
    if (engine_needs(ui->engine)->wants.verdict)
        buffer_add(out, " BOUND still works.");
    else if (ui->table.estimate_added && !status_why_missing(ui, wait_estimate_column()))
        buffer_format(out, " %s is an estimate.", wait_estimate_column()->title);
    for (size_t i = 0; !out->length && i < LENGTH(screens_without_pmu); i++)
        if (settings_find_screen(ui->settings, screens_without_pmu[i]))
            buffer_format(out, " %s tab works.", screens_without_pmu[i]);
}

/* It stands out only if the user can mend it. */
static void explain_obstacle(Ui *ui, Pen *pen, const char *obstacle, const ColumnSlot *slot) {
    const Look look = slot->notes & NOTE_DENIED ? LOOK_WARNING : LOOK_DIM;
    Buffer *text = &ui->scratch;
    buffer_truncate(text, 0);
    if (slot->visible)
        buffer_format(text, "-1: %s", obstacle);
    else if (slot->notes & NOTE_DENIED)
        buffer_format(text, "No counters: %s", obstacle);
    else
        buffer_format(text, "%c%s", toupper((unsigned char)*obstacle), obstacle + 1);
    wording_write_clauses(pen, look, text->data);
    name_what_works(ui, text);
    wording_write_whole(pen, look, buffer_text(text));
    wording_write_whole(pen, look, " pmutop --doctor says more.");
}

/* The notes that the status line speaks of. A column that was hidden for room is explained only at
 * first, unless the user could have it counted. The estimate of memory waits is always approximate.
 */
static Notes notes_to_explain(const Ui *ui, const ColumnSlot *slot) {
    if (slot->hidden_for_room && ui->first_hints_until == 0 && !(slot->notes & NOTE_DENIED))
        return 0;
    return slot->column == wait_estimate_column() ? slot->notes & ~(Notes)NOTE_APPROXIMATE
                                                  : slot->notes;
}

/* The column whose -1 has the weightiest reason; or NULL. */
static const ColumnSlot *find_missing(const Ui *ui) {
    const ColumnSlot *missing = NULL;
    Notes all = 0;
    for (size_t i = 0; i < ui->table.slot_count; i++) {
        const ColumnSlot *slot = &ui->table.slots[i];
        const Notes reasons = notes_to_explain(ui, slot) & NOTES_MISSING & ~(Notes)NOTE_BLANK;
        const Notes first = reasons & -reasons;
        if (first && !(all & (first | (first - 1))))
            missing = slot;
        all |= reasons;
    }
    /* Why the estimate failed is news, and that there is no PMU is not. */
    for (size_t i = 0; i < ui->table.slot_count; i++)
        if (ui->table.slots[i].column == wait_estimate_column() && missing &&
            events_lack_misses(engine_events(ui->engine)) &&
            status_why_missing(ui, wait_estimate_column()))
            missing = &ui->table.slots[i];
    return missing;
}

static const char *meaning_of_mark(const Ui *ui, Notes notes) {
    if (notes & NOTE_SCALED)
        return "~ is an estimate: counters are shared.  ";
    if (notes & NOTE_APPROXIMATE)
        return "~ is an estimate: a near or an earlier figure.  ";
    /* Every cell of the estimate of memory waits has the mark, and most are no lower bound. */
    for (size_t i = 0; i < ui->table.slot_count; i++)
        if (ui->table.slots[i].notes & NOTE_APPROXIMATE)
            return "~ is an estimate, or a lower bound if not all was counted.  ";
    return "~ is a lower bound: not all was counted.  ";
}

/* Returns whether there was anything to explain. */
static bool explain_notes(Ui *ui, Pen *pen) {
    const ColumnSlot *missing = find_missing(ui);
    Notes all = 0;
    for (size_t i = 0; i < ui->table.slot_count; i++)
        all |= notes_to_explain(ui, &ui->table.slots[i]);
    const char *why = missing ? status_why_missing(ui, missing->column) : NULL;
    if (why && why == engine_counting_support(ui->engine)->obstacle) {
        explain_obstacle(ui, pen, why, missing);
        return true;
    }
    if (missing) {
        buffer_truncate(&ui->scratch, 0);
        buffer_format(&ui->scratch, "-1 in %s: %s", missing->column->title,
                      why ? why : notes_first(missing->notes)->meaning);
        wording_write_clauses(pen, LOOK_DIM, ui->scratch.data);
        pen_take(pen, 2);
    }
    if (all & NOTES_ESTIMATE)
        wording_write_whole(pen, LOOK_DIM, meaning_of_mark(ui, all));
    const bool explained = missing || all & NOTES_ESTIMATE;
    if (explained && ui_table_has_keys(ui))
        wording_write_whole(pen, LOOK_DIM, "F1 explains.");
    return explained;
}

/* It wraps, because the cause of a failure comes last. */
static void draw_message(Ui *ui, Rect line) {
    const bool unicode = ui->canvas.unicode;
    const int most = clamp(line.y / 4, 1, MESSAGE_LINES_MAX);
    int lines = 0;
    for (const char *rest = ui->message.message; *rest && lines < most; lines++)
        rest += text_wrap(rest, line.width, unicode);
    const Rect area = {line.x, line.y + 1 - lines, line.width, lines * line.height};
    const char *text = ui->message.message;
    for (int i = 0; i < area.height; i++) {
        Pen pen = canvas_pen(&ui->canvas, area, i);
        const size_t length = text_wrap(text, line.width, unicode);
        if (i + 1 < lines)
            pen_write_part(&pen, ui->message_look, text, length);
        else
            pen_write_marked(&pen, ui->message_look, text);
        pen_repeat(&pen, LOOK_PLAIN, ' ', pen_room(&pen));
        text += length;
    }
}

/* For a line with no value to explain. The header has the offer to count system-wide, if it is
 * shown. */
static void draw_spare(const Ui *ui, Pen *pen) {
    if (!ui->header_shown && coverage_offer(ui))
        wording_write_whole(pen, LOOK_VALUE, coverage_offer(ui));
    else if (ui->command_output)
        pen_format(pen, LOOK_DIM, "The command's output goes to %s", ui->command_output);
    else if (ui->first_hints_until > 0)
        sentence_draw_other_keys(ui, pen);
}

void status_draw(Ui *ui, Rect line) {
    Pen pen = canvas_pen(&ui->canvas, line, 0);
    if (ui->message_until > 0)
        draw_message(ui, line);
    else if (ui->view && ui->view->hint)
        pen_write_marked(&pen, LOOK_DIM, ui->view->hint);
    else if (!explain_notes(ui, &pen) && !ui->view)
        draw_spare(ui, &pen);
}
