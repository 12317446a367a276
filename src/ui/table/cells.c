#include "ui/table/cells.h"

#include "base/text.h"
#include "table/format.h"
#include "table/verdict/advice.h"
#include "ui/table/alerts.h"

#include <string.h>

enum { PIECES_MAX = 9 };

typedef struct {
    const char *text;
    size_t length;
    Look look;
} Piece;

static Look size_look(const Column *column, double number) {
    /* Where the short form changes its prefix. */
    const double base = column->format == FORMAT_BYTES ? 1024 : 1000;
    return number >= 999.5 * base * base ? LOOK_GIGA
           : number >= 999.5 * base      ? LOOK_MEGA
                                         : LOOK_PLAIN;
}

typedef Look HueLook(const Ui *ui, const Row *row, Cell cell);

static Look state_look(const Ui *ui, const Row *row, Cell cell) {
    (void)ui;
    (void)row;
    if (*cell.text == 'R')
        return LOOK_GOOD;
    if (strchr("DZ", *cell.text))
        return LOOK_BAD;
    return strchr("Tt", *cell.text) ? LOOK_WARNING : LOOK_DIM;
}

static Look owner_look(const Ui *ui, const Row *row, Cell cell) {
    (void)cell;
    return row->task && row->task->process->uid != ui->uid && ui->uid != 0 ? LOOK_DIM : LOOK_PLAIN;
}

static Look nice_look(const Ui *ui, const Row *row, Cell cell) {
    (void)ui;
    (void)row;
    return cell.value.number < 0 ? LOOK_BAD : LOOK_THREAD;
}

Look cell_bound_look(Bound bound) {
    static const Look looks[BOUND_COUNT] = {
        [BOUND_IDLE] = LOOK_DIM,
        [BOUND_CPU_WAIT] = LOOK_BAD,
        [BOUND_THROTTLED] = LOOK_BAD,
        [BOUND_LOCK] = LOOK_BAD,
        [BOUND_BLOCKED] = LOOK_WARNING,
        [BOUND_DISK] = LOOK_BAD,
        [BOUND_PAGING] = LOOK_BAD,
        [BOUND_FAULTS] = LOOK_WARNING,
        [BOUND_KERNEL] = LOOK_WARNING,
        [BOUND_USER] = LOOK_PLAIN,
        [BOUND_MEMORY] = LOOK_METER_SYSTEM,
        [BOUND_CORE] = LOOK_METER_CACHE,
        [BOUND_FRONTEND] = LOOK_METER_STEAL,
        [BOUND_BRANCHES] = LOOK_METER_INTERRUPT,
        [BOUND_RETIRING] = LOOK_METER_MAIN,
    };
    return looks[bound];
}

static Look verdict_look(const Ui *ui, const Row *row, Cell cell) {
    (void)ui;
    (void)row;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        if (cell.text == bound_names[bound])
            return cell_bound_look(bound);
    return LOOK_PLAIN;
}

static HueLook *const hue_looks[HUE_COUNT] = {
    [HUE_STATE] = state_look,
    [HUE_OWNER] = owner_look,
    [HUE_NICE] = nice_look,
    [HUE_VERDICT] = verdict_look,
};

Look cell_look(const Ui *ui, const Row *row, const Column *column, Cell cell) {
    if (value_missing(cell.value) || (!cell.text && cell.value.number == 0))
        return LOOK_DIM;
    if (column->hue == HUE_NEARNESS || column->hue == HUE_TROUBLE)
        return alerts_cell_look(ui, row, column, cell);
    if (hue_looks[column->hue])
        return hue_looks[column->hue](ui, row, cell);
    const Context context = engine_context(ui->engine);
    if (advice_is_poor(row, column, cell.value, &context))
        return LOOK_BAD;
    if (column->format == FORMAT_BYTES || column->format == FORMAT_COUNT)
        return size_look(column, cell.value.number);
    return column->format == FORMAT_PERCENT && cell.value.number < 0.05 ? LOOK_DIM : LOOK_PLAIN;
}

const char *cell_skip(const char *text, size_t length, int *cells, bool unicode) {
    const char *end = text + length;
    while (*cells > 0 && text < end) {
        uint32_t character = text_next(&text);
        *cells -= text_glyph(&character, unicode);
    }
    return text < end ? text : end;
}

static Piece whole(const char *text, Look look) {
    return (Piece){text, strlen(text), look};
}

static Look program_look(const Ui *ui, const Task *task) {
    static const Look looks[] = {[REPLACED_LIBRARY] = LOOK_WARNING, [REPLACED_PROGRAM] = LOOK_BAD};
    if (task->replaced && ui_option(ui, OPTION_HIGHLIGHT_REPLACED))
        return looks[task->replaced];
    return ui_option(ui, OPTION_HIGHLIGHT_PROGRAM) ? LOOK_PROGRAM : LOOK_PLAIN;
}

/* The program and the name go first, where the command line does not give them already. */
static Piece *merge_names(const Ui *ui, const Task *task, Piece *next) {
    const Piece divider = whole(ui->canvas.unicode ? "│" : "|", LOOK_LABEL);
    const char *file = task->exe ? text_base_name(task->exe) : "";
    const size_t length = task->program_end - task->program_start;
    if (*file && (strlen(file) != length ||
                  strncmp(file, task->command + task->program_start, length) != 0)) {
        *next++ = whole(ui_option(ui, OPTION_FULL_PATHS) ? task->exe : file, LOOK_PLAIN);
        *next++ = divider;
    }
    if (!text_starts_with(file, task->comm) &&
        !text_starts_with(task->command + task->program_start, task->comm)) {
        *next++ = whole(task->comm, LOOK_THREAD);
        *next++ = divider;
    }
    return next;
}

static void split_group(Ui *ui, const Row *row, Piece pieces[PIECES_MAX]) {
    Buffer *lead = &ui->scratch;
    if (row->group->kind == GROUP_OF_CPU && row->member_count > 0) {
        pieces[0] = whole(task_command(row->members[0]), LOOK_PLAIN);
        return;
    }
    if (row->group->kind == GROUP_FOLD) {
        format_tree_guides(lead, &(const Row){.depth = row->depth, .guides = row->guides},
                           ui->canvas.unicode);
        buffer_add(lead, row->group->opened ? "- " : "+ ");
        const size_t guides = lead->length;
        buffer_format(lead, " (%u ended)", row->member_count);
        pieces[0] = (Piece){lead->data, guides, LOOK_LABEL};
        pieces[1] = whole(group_title(row->group), LOOK_PROGRAM);
        pieces[2] = whole(lead->data + guides, LOOK_PLAIN);
        return;
    }
    size_t alive = 0;
    for (size_t i = 0; i < row->member_count; i++)
        alive += !row->members[i]->ended;
    buffer_format(lead, " (%zu)", alive);
    pieces[0] = whole(!row->has_children ? "  " : row->group->opened ? "- " : "+ ", LOOK_LABEL);
    pieces[1] = whole(row->group->name, LOOK_PROGRAM);
    pieces[2] = whole(lead->data, LOOK_PLAIN);
}

Notes cell_command_notes(const Row *row) {
    const bool is_process = !row->group && !task_is_thread(row->task);
    return is_process ? task_source_notes(row->task, SOURCE_COMMAND, false) & NOTES_ESTIMATE : 0;
}

static void split_command(Ui *ui, const Row *row, Piece pieces[PIECES_MAX]) {
    Buffer *lead = &ui->scratch;
    buffer_truncate(lead, 0);
    for (size_t i = 0; i < PIECES_MAX; i++)
        pieces[i] = whole("", LOOK_PLAIN);
    if (row->group) {
        split_group(ui, row, pieces);
        return;
    }
    format_tree_guides(lead, row, ui->canvas.unicode);
    buffer_add(lead, cell_command_notes(row) ? "~" : "");
    pieces[0] = whole(lead->data, LOOK_LABEL);
    const Task *task = row->task;
    const char *command = task_command(task);
    const Look program = program_look(ui, task);
    if (task_is_thread(task) || command == task->comm) {
        pieces[1] = whole(task->comm, task_is_thread(task) || task->kernel ? LOOK_THREAD : program);
        return;
    }
    Piece *next = pieces + 1;
    if (ui_option(ui, OPTION_MERGED_COMMAND))
        next = merge_names(ui, task, next);
    *next++ =
        (Piece){command, ui_option(ui, OPTION_FULL_PATHS) ? task->program_start : 0, LOOK_PLAIN};
    *next++ =
        (Piece){command + task->program_start, task->program_end - task->program_start, program};
    /* Colour alone would say nothing in monochrome, nor to a newcomer. */
    if (program == LOOK_BAD || program == LOOK_WARNING)
        *next++ = whole(program == LOOK_BAD ? "[replaced]" : "[old library]", program);
    *next = whole(command + task->program_end, LOOK_PLAIN);
}

void cell_draw_command(Ui *ui, Pen pen, const Row *row, int offset) {
    Piece pieces[PIECES_MAX];
    split_command(ui, row, pieces);
    for (size_t i = 0; i < PIECES_MAX; i++) {
        const char *rest = cell_skip(pieces[i].text, pieces[i].length, &offset, ui->canvas.unicode);
        pen_write_part(&pen, pieces[i].look, rest,
                       pieces[i].length - (size_t)(rest - pieces[i].text));
    }
}

int cell_command_width(Ui *ui, const Row *row) {
    Piece pieces[PIECES_MAX];
    split_command(ui, row, pieces);
    int cells = INT32_MAX;
    for (size_t i = 0; i < PIECES_MAX; i++)
        cell_skip(pieces[i].text, pieces[i].length, &cells, ui->canvas.unicode);
    return INT32_MAX - cells;
}
