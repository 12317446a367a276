#include "ui/table/table_view.h"

#include "base/alloc.h"
#include "base/text.h"
#include "engine/marking.h"
#include "table/baseline/change.h"
#include "ui/table/cells.h"
#include "ui/table/column_layout.h"
#include "ui/table/pipeline_bar.h"
#include "ui/widgets/chrome.h"

#include <string.h>

struct ShownCell {
    const char *mark; /* Drawn before `text`. NULL for the command. */
    const char *text; /* It may point into `number`. */
    Formatted number;
    Look look;
    Notes notes;
};

static Look change_look(Value change) {
    if (value_missing(change) || change.number == 0)
        return LOOK_DIM;
    return change.number > 0 ? LOOK_WARNING : LOOK_GOOD;
}

static int measure_row(Ui *ui, const Row *row, ShownCell *cells) {
    const Context context = engine_context(ui->engine);
    int longest = 0;
    for (size_t i = 0; i < ui->table.slot_count; i++) {
        ColumnSlot *slot = &ui->table.slots[i];
        if (slot->column->is_command) {
            cells[i] = (ShownCell){.text = "", .notes = cell_command_notes(row)};
            longest = ui->table.scroll > 0 ? cell_command_width(ui, row) : 0;
            continue;
        }
        const Cell cell = change_cell(row, slot->column, &context);
        cells[i] = (ShownCell){.look = change_applies(row, slot->column)
                                           ? change_look(cell.value)
                                           : cell_look(ui, row, slot->column, cell),
                               .notes = cell.value.notes};
        slot->blank = slot->blank && cell.value.notes & NOTE_BLANK;
        cells[i].text = change_format(row, slot->column, cell, STYLE_SHORT, &cells[i].number);
        if (slot->column->zero_is_none && cell.value.number == 0 && !cell.value.notes)
            cells[i].text = "-";
        cells[i].mark = *cells[i].text ? format_text_mark(cell) : "";
        const int width =
            cell.text ? (int)strlen(cells[i].mark) + text_width(cells[i].text, ui->canvas.unicode)
                      : (int)strlen(cells[i].text);
        column_slot_widen(slot, width, ui->canvas.width);
        longest = cell.text && i + 1 == ui->table.slot_count && width > longest ? width : longest;
    }
    return longest;
}

static Pen take_slot(Pen *pen, const ColumnSlot *slot, const ColumnLayout *layout) {
    const Pen cell =
        pen_take(pen, slot == layout->stretched ? layout->stretched_width : slot->width);
    pen_take(pen, 1);
    return cell;
}

static void draw_titles(Ui *ui, Pen pen, const ColumnLayout *layout, TableRole role) {
    Pen whole = pen;
    for (size_t i = 0; i < ui->table.slot_count; i++) {
        const ColumnSlot *slot = &ui->table.slots[i];
        if (!slot->visible)
            continue;
        Pen cell = take_slot(&pen, slot, layout);
        const Look look =
            slot->column == engine_plan(ui->engine)->query.sort ? LOOK_SORTED : LOOK_TITLE;
        if (role == TABLE_FOCUSED)
            canvas_add_zone(&ui->canvas, pen_rect(&cell),
                            (Input){.code = INPUT_PICK_TITLE, .index = (uint32_t)i});
        buffer_truncate(&ui->scratch, 0);
        column_layout_title(ui, slot->column, &ui->scratch);
        pen_tint(&cell, look);
        Pen bar = pen_take(&cell, slot->bar);
        pen_write(&bar, look, "PIPELINE");
        (slot->column->format == FORMAT_TEXT ? pen_write : pen_write_right)(&cell, look,
                                                                            ui->scratch.data);
    }
    const bool left = layout->more_left || layout->text_offset > 0;
    if (!left && !layout->more_right)
        return;
    pen_take(&whole, pen_room(&whole) - 2);
    canvas_add_zone(&ui->canvas, (Rect){whole.x, whole.y, 1, 1}, (Input){.code = INPUT_LEFT});
    canvas_add_zone(&ui->canvas, (Rect){whole.x + 1, whole.y, 1, 1}, (Input){.code = INPUT_RIGHT});
    pen_format(&whole, LOOK_TITLE, "%c%c", left ? '<' : ' ', layout->more_right ? '>' : ' ');
}

static void draw_cells(Ui *ui, Pen pen, const Row *row, const ShownCell *cells,
                       const ColumnLayout *layout) {
    for (size_t i = 0; i < ui->table.slot_count; i++) {
        ColumnSlot *slot = &ui->table.slots[i];
        if (!slot->visible)
            continue;
        Pen cell = take_slot(&pen, slot, layout);
        const char *text = cells[i].text;
        int offset = slot == layout->stretched ? layout->text_offset : 0;
        slot->notes |= cells[i].notes;
        if (slot->bar)
            pipeline_bar_draw(ui, pen_take(&cell, slot->bar), row);
        if (cells[i].mark)
            pen_write(&cell, cells[i].look, cells[i].mark);
        if (slot->column->is_command && row_presence_name(row))
            pen_format(&cell, LOOK_LABEL, "[%s] ", row_presence_name(row));
        if (slot->column->is_command)
            cell_draw_command(ui, cell, row, offset);
        else if (slot->column->format == FORMAT_TEXT)
            pen_write_marked(&cell, cells[i].look,
                             cell_skip(text, strlen(text), &offset, ui->canvas.unicode));
        else
            pen_write_right(&cell, cells[i].look, text);
    }
}

/* LOOK_PLAIN leaves each cell its own. */
static Look row_look(const Ui *ui, const Row *row) {
    const Task *task = row->task;
    if (!task)
        return row->dimmed ? LOOK_DIM : LOOK_PLAIN;
    const System *system = &engine_snapshot(ui->engine)->system;
    const double started = system_start_of(system, task->key);
    if (engine_is_tagged(ui->engine, task))
        return LOOK_TAGGED;
    if (task->ended)
        return LOOK_ENDED;
    if (ui_option(ui, OPTION_HIGHLIGHT_CHANGES) && started > ui->first_uptime &&
        system->boot_clock - started < ui->highlight_seconds)
        return LOOK_BORN;
    const bool foreign = ui_option(ui, OPTION_DIM_OTHER_USERS) &&
                         task->process->known & SOURCE_OWNER && task->process->uid != ui->uid;
    return row->dimmed || foreign ? LOOK_DIM : LOOK_PLAIN;
}

static List place_rows(const Ui *ui, int *shown) {
    const TableState *state = &ui->table;
    List list = state->role == TABLE_PREVIEW ? (List){0} : state->list;
    *shown = (state->must_reveal || state->following ? list_fit_cursor : list_fit)(
        &list, engine_table(ui->engine)->count, state->height);
    return list;
}

RowRange table_view_sight(const Ui *ui) {
    int shown;
    const List list = place_rows(ui, &shown);
    return (RowRange){list.top, ui->table.role == TABLE_UNSEEN ? 0 : (size_t)shown};
}

static const char *why_empty(const Ui *ui) {
    if (ui->table.slot_count == 0)
        return " This screen has no columns. F2 adds some.";
    if (ui->filter.length)
        return ui_table_has_keys(ui) ? " No process matches the filter. F4 changes it."
                                     : " No process matches the filter.";
    return engine_plan(ui->engine)->query.where ? " No row meets the condition of --where."
                                                : " No process to show.";
}

void table_view_draw(Ui *ui, Rect area, TableRole role) {
    TableState *state = &ui->table;
    const Table *table = engine_table(ui->engine);
    const Pen titles = chrome_title(ui, &area);
    state->role = role;
    state->height = area.height;
    int shown;
    const List list = place_rows(ui, &shown);
    if (role != TABLE_PREVIEW) {
        state->list = list;
        state->must_reveal = false;
    }
    column_layout_sync(ui);
    RESERVE(state->cells, state->cell_capacity, (size_t)shown * state->slot_count);
    int longest = 0;
    for (size_t line = 0; line < (size_t)shown; line++) {
        const int width =
            measure_row(ui, &table->rows[list.top + line], state->cells + line * state->slot_count);
        longest = width > longest ? width : longest;
    }
    const ColumnLayout layout = column_layout_fit(ui, area.width, longest);
    draw_titles(ui, titles, &layout, role);
    for (size_t line = 0; line < (size_t)shown; line++) {
        const size_t index = list.top + line;
        const Pen pen = canvas_pen(&ui->canvas, area, (int)line);
        draw_cells(ui, pen, &table->rows[index], state->cells + line * state->slot_count, &layout);
        Look look = row_look(ui, &table->rows[index]);
        if (index == list.cursor && role != TABLE_PREVIEW)
            look = role == TABLE_BESIDE ? LOOK_UNFOCUSED
                   : state->following   ? LOOK_FOLLOWED
                                        : LOOK_SELECTED;
        if (look != LOOK_PLAIN)
            pen_tint(&pen, look);
        if (role == TABLE_FOCUSED)
            canvas_add_zone(&ui->canvas, pen_rect(&pen),
                            (Input){.code = INPUT_PICK_ROW, .index = (uint32_t)index});
    }
    Pen pen = canvas_pen(&ui->canvas, area, 0);
    if (state->slot_count == 0 || table->count == 0)
        pen_write(&pen, LOOK_DIM, why_empty(ui));
}
