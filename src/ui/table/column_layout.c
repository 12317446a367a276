#include "ui/table/column_layout.h"

#include "base/alloc.h"
#include "base/text.h"
#include "ui/table/pipeline_bar.h"
#include "ui/table/wait_estimate.h"

#include <string.h>

enum {
    COMMAND_WIDTH_MIN = 14,
    COMMAND_WIDTH_AMPLE = 32,
    GROUP_WIDTH_MIN = 28,
    TEXT_WIDTH_MIN = 10,
    TEXT_WIDTH_DIVISOR = 6,
    TEXT_STEP = 8
};

bool column_shows_rate(const Column *column, CountMode mode) {
    return column->kind == COLUMN_COUNT
               ? mode == COUNTS_RATE
               : column->kind == COLUMN_RATE && column->format == FORMAT_BYTES;
}

void column_layout_title(const Ui *ui, const Column *column, Buffer *out) {
    static const char *const arrows[2][2] = {{"-", "+"}, {"▽", "△"}};
    const Plan *plan = engine_plan(ui->engine);
    const bool is_event = *column->title == '{';
    buffer_append(out, column->title + is_event, strlen(column->title) - (is_event ? 2 : 0));
    buffer_add(out, column_shows_rate(column, plan->mode) ? "/s" : "");
    if (column == plan->query.sort)
        buffer_add(out, arrows[ui->canvas.unicode][column->ascending != plan->query.reverse]);
}

void column_layout_sync(Ui *ui) {
    TableState *state = &ui->table;
    const ColumnList *columns = &engine_plan(ui->engine)->columns;
    bool same = state->slot_count == columns->count;
    for (size_t i = 0; same && i < columns->count; i++)
        same = state->slots[i].column == columns->items[i];
    RESERVE(state->slots, state->slot_capacity, columns->count);
    state->slot_count = columns->count;
    for (size_t i = 0; i < columns->count; i++) {
        ColumnSlot *slot = &state->slots[i];
        if (!same)
            *slot = (ColumnSlot){.column = columns->items[i], .content = columns->items[i]->width};
        slot->uncountable = wait_estimate_may_hide(ui, slot->column);
        slot->blank = engine_plan(ui->engine)->group_by != GROUP_BY_NONE;
        buffer_truncate(&ui->scratch, 0);
        column_layout_title(ui, slot->column, &ui->scratch);
        const int title = text_width(ui->scratch.data, ui->canvas.unicode);
        slot->width = slot->column->format == FORMAT_TEXT ? slot->column->width : 0;
        slot->width = title > slot->width ? title : slot->width;
        slot->bar = pipeline_bar_width(ui, slot->column);
        slot->width += slot->bar;
        column_slot_widen(slot, 0, ui->canvas.width);
    }
}

void column_slot_widen(ColumnSlot *slot, int width, int screen_width) {
    slot->content = width > slot->content ? width : slot->content;
    const int most = clamp(screen_width / TEXT_WIDTH_DIVISOR, TEXT_WIDTH_MIN, INT32_MAX);
    const int wanted = slot->column->format == FORMAT_TEXT && slot->content > most
                           ? most
                           : slot->content + slot->bar;
    slot->width = wanted > slot->width ? wanted : slot->width;
}

static ColumnSlot *find_stretched(const TableState *state) {
    for (size_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].column->is_command)
            return &state->slots[i];
    ColumnSlot *last = state->slot_count ? &state->slots[state->slot_count - 1] : NULL;
    return last && last->column->format == FORMAT_TEXT ? last : NULL;
}

static int least_stretch(const Ui *ui) {
    return engine_plan(ui->engine)->group_by ? GROUP_WIDTH_MIN : COMMAND_WIDTH_MIN;
}

/* An uncountable column never pushes out one that the user chose. */
static size_t rank_of(const ColumnSlot *slot) {
    return slot->uncountable && slot->column->drop_order == 0 ? 1 : slot->column->drop_order;
}

/* Shows the slots that fit after skipping `skip` of those that scroll. Returns the room left. */
static int fill(Ui *ui, ColumnLayout *layout, int room, int skip) {
    TableState *state = &ui->table;
    for (size_t i = 0; i < state->slot_count; i++) {
        ColumnSlot *slot = &state->slots[i];
        slot->visible = (i == 0 && !slot->blank) || slot == layout->stretched ||
                        slot->column == engine_plan(ui->engine)->query.sort ||
                        slot->column == state->newest;
        room -= !slot->visible              ? 0
                : slot == layout->stretched ? least_stretch(ui)
                                            : slot->width + 1;
    }
    layout->more_left = skip > 0;
    layout->more_right = false;
    for (size_t rank = 0; rank <= DROP_ORDER_MAX; rank++) {
        for (size_t i = 0; i < state->slot_count && !layout->more_right; i++) {
            ColumnSlot *slot = &state->slots[i];
            if (slot->visible || slot->blank || slot->hidden_for_room || rank_of(slot) != rank ||
                skip-- > 0)
                continue;
            slot->visible = slot->width + 1 <= room;
            layout->more_right = !slot->visible;
            room -= slot->visible ? slot->width + 1 : 0;
        }
    }
    return room;
}

/* Hides uncountable columns, until `lacking` cells are freed. Returns what is freed. */
static int hide_uncountable(Ui *ui, int lacking) {
    TableState *state = &ui->table;
    int freed = 0;
    for (size_t i = state->slot_count; freed < lacking && i-- > 1;) {
        ColumnSlot *slot = &state->slots[i];
        if (!slot->uncountable || slot->column == engine_plan(ui->engine)->query.sort)
            continue;
        const Event *cause;
        freed += slot->visible ? slot->width + 1 : 0;
        slot->visible = false;
        slot->hidden_for_room = true;
        slot->notes |= column_notes(slot->column, engine_events(ui->engine), &cause);
    }
    return freed;
}

static bool lacks_pipeline_shares(const TableState *state) {
    for (size_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].uncountable && state->slots[i].column->share == SHARE_RETIRING)
            return true;
    return false;
}

/* What uncountable columns are to give up. Usually that is enough for an ample command. It is all
 * of their room where the estimate stands in for them, where they are the five shares of the
 * pipeline, and where the rows are groups, whose names are long. */
static int room_wanted(const Ui *ui, const ColumnLayout *layout, int room) {
    if (!layout->stretched || engine_counting_support(ui->engine)->off)
        return 0;
    if (ui->table.estimate_added || lacks_pipeline_shares(&ui->table) ||
        engine_plan(ui->engine)->group_by)
        return INT32_MAX;
    return COMMAND_WIDTH_AMPLE - room - least_stretch(ui);
}

ColumnLayout column_layout_fit(Ui *ui, int width, int longest) {
    TableState *state = &ui->table;
    ColumnLayout layout = {.stretched = find_stretched(state)};
    int skip = 0;
    int estimate_room = 0;
    for (ColumnSlot *slot = state->slots; slot < state->slots + state->slot_count; slot++) {
        slot->hidden_for_room = false;
        estimate_room +=
            state->estimate_added && slot->column == wait_estimate_column() ? slot->width + 1 : 0;
    }
    int room = fill(ui, &layout, width, skip);
    while (skip < state->scroll && layout.more_right)
        room = fill(ui, &layout, width, ++skip);
    const int lacking = room_wanted(ui, &layout, room);
    const int freed = state->scroll == 0 ? hide_uncountable(ui, lacking) : 0;
    room += freed;
    if (freed > 0 && estimate_room > 0) {
        /* The estimate takes its room from the uncountable columns, and the command gets what is
         * left. */
        const int left = freed > estimate_room ? freed - estimate_room : 0;
        room = fill(ui, &layout, width - left, 0) + left;
    }
    layout.more_right = layout.more_right || freed > 0;
    layout.stretched_width = clamp(room + least_stretch(ui), 0, width);
    const int steps =
        layout.stretched ? (longest - layout.stretched_width + TEXT_STEP - 1) / TEXT_STEP : 0;
    const int most = skip + (steps > 0 ? steps : 0);
    /* One step brings back what was hidden, even if there is nothing else to scroll. */
    state->scroll = clamp(state->scroll, 0, most == 0 && lacking > 0 ? 1 : most);
    layout.text_offset = (clamp(state->scroll, 0, most) - skip) * TEXT_STEP;
    return layout;
}
