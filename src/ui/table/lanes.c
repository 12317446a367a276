#include "ui/table/lanes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "ui/table/pipeline_bar.h"
#include "ui/table/stand_in.h"

#include <string.h>

enum {
    COMMAND_WIDTH_MIN = 14,
    COMMAND_WIDTH_AMPLE = 32,
    GROUP_WIDTH_MIN = 28,
    TEXT_WIDTH_MIN = 10,
    TEXT_WIDTH_DIVISOR = 6,
    TEXT_STEP = 8
};

bool lane_shows_rate(const Column *column, CountMode mode) {
    return column->kind == COLUMN_COUNT
               ? mode == COUNTS_RATE
               : column->kind == COLUMN_RATE && column->format == FORMAT_BYTES;
}

void lane_title(const Ui *ui, const Column *column, Buffer *out) {
    static const char *const arrows[2][2] = {{"-", "+"}, {"▽", "△"}};
    const Plan *plan = engine_plan(ui->engine);
    const bool is_event = *column->title == '{';
    buffer_append(out, column->title + is_event, strlen(column->title) - (is_event ? 2 : 0));
    buffer_add(out, lane_shows_rate(column, plan->mode) ? "/s" : "");
    if (column == plan->query.sort)
        buffer_add(out, arrows[ui->canvas.unicode][column->ascending != plan->query.reverse]);
}

void lanes_sync(Ui *ui) {
    TableState *state = &ui->table;
    const ColumnList *columns = &engine_plan(ui->engine)->columns;
    bool same = state->lane_count == columns->count;
    for (size_t i = 0; same && i < columns->count; i++)
        same = state->lanes[i].column == columns->items[i];
    RESERVE(state->lanes, state->lane_capacity, columns->count);
    state->lane_count = columns->count;
    for (size_t i = 0; i < columns->count; i++) {
        Lane *lane = &state->lanes[i];
        if (!same)
            *lane = (Lane){.column = columns->items[i], .content = columns->items[i]->width};
        lane->dead = stand_in_may_hide(ui, lane->column);
        lane->blank = engine_plan(ui->engine)->group_by != GROUP_BY_NONE;
        buffer_truncate(&ui->scratch, 0);
        lane_title(ui, lane->column, &ui->scratch);
        const int title = text_width(ui->scratch.data, ui->canvas.unicode);
        lane->width = lane->column->format == FORMAT_TEXT ? lane->column->width : 0;
        lane->width = title > lane->width ? title : lane->width;
        lane->bar = pipeline_bar_width(ui, lane->column);
        lane->width += lane->bar;
        lane_accommodate(lane, 0, ui->canvas.width);
    }
}

void lane_accommodate(Lane *lane, int width, int screen_width) {
    lane->content = width > lane->content ? width : lane->content;
    const int most = clamp(screen_width / TEXT_WIDTH_DIVISOR, TEXT_WIDTH_MIN, INT32_MAX);
    const int wanted = lane->column->format == FORMAT_TEXT && lane->content > most
                           ? most
                           : lane->content + lane->bar;
    lane->width = wanted > lane->width ? wanted : lane->width;
}

static Lane *find_stretched(const TableState *state) {
    for (size_t i = 0; i < state->lane_count; i++)
        if (state->lanes[i].column->is_command)
            return &state->lanes[i];
    Lane *last = state->lane_count ? &state->lanes[state->lane_count - 1] : NULL;
    return last && last->column->format == FORMAT_TEXT ? last : NULL;
}

static int least_stretch(const Ui *ui) {
    return engine_plan(ui->engine)->group_by ? GROUP_WIDTH_MIN : COMMAND_WIDTH_MIN;
}

/* A dead column never pushes out one that the user chose. */
static size_t rank_of(const Lane *lane) {
    return lane->dead && lane->column->drop_order == 0 ? 1 : lane->column->drop_order;
}

/* Shows the lanes that fit after skipping `skip` of those that scroll. Returns the room left. */
static int fill(Ui *ui, LaneLayout *layout, int room, int skip) {
    TableState *state = &ui->table;
    for (size_t i = 0; i < state->lane_count; i++) {
        Lane *lane = &state->lanes[i];
        lane->visible = (i == 0 && !lane->blank) || lane == layout->stretched ||
                        lane->column == engine_plan(ui->engine)->query.sort ||
                        lane->column == state->newest;
        room -= !lane->visible              ? 0
                : lane == layout->stretched ? least_stretch(ui)
                                            : lane->width + 1;
    }
    layout->more_left = skip > 0;
    layout->more_right = false;
    for (size_t rank = 0; rank <= DROP_ORDER_MAX; rank++) {
        for (size_t i = 0; i < state->lane_count && !layout->more_right; i++) {
            Lane *lane = &state->lanes[i];
            if (lane->visible || lane->blank || lane->gave_way || rank_of(lane) != rank ||
                skip-- > 0)
                continue;
            lane->visible = lane->width + 1 <= room;
            layout->more_right = !lane->visible;
            room -= lane->visible ? lane->width + 1 : 0;
        }
    }
    return room;
}

/* Hides dead columns, until `lacking` cells are freed. Returns what is freed. */
static int give_way(Ui *ui, int lacking) {
    TableState *state = &ui->table;
    int freed = 0;
    for (size_t i = state->lane_count; freed < lacking && i-- > 1;) {
        Lane *lane = &state->lanes[i];
        if (!lane->dead || lane->column == engine_plan(ui->engine)->query.sort)
            continue;
        const Event *cause;
        freed += lane->visible ? lane->width + 1 : 0;
        lane->visible = false;
        lane->gave_way = true;
        lane->notes |= column_notes(lane->column, engine_events(ui->engine), &cause);
    }
    return freed;
}

static bool lacks_pipeline_shares(const TableState *state) {
    for (size_t i = 0; i < state->lane_count; i++)
        if (state->lanes[i].dead && state->lanes[i].column->share == SHARE_RETIRING)
            return true;
    return false;
}

/* What dead columns are to give up. Usually that is enough for an ample command. It is all of their
 * room where the estimate stands in for them, where they are the five shares of the pipeline, and
 * where the rows are groups, whose names are long. */
static int room_wanted(const Ui *ui, const LaneLayout *layout, int room) {
    if (!layout->stretched || engine_counting_support(ui->engine)->off)
        return 0;
    if (ui->table.has_stand_in || lacks_pipeline_shares(&ui->table) ||
        engine_plan(ui->engine)->group_by)
        return INT32_MAX;
    return COMMAND_WIDTH_AMPLE - room - least_stretch(ui);
}

LaneLayout lanes_layout(Ui *ui, int width, int longest) {
    TableState *state = &ui->table;
    LaneLayout layout = {.stretched = find_stretched(state)};
    int skip = 0;
    int stand_in_room = 0;
    for (Lane *lane = state->lanes; lane < state->lanes + state->lane_count; lane++) {
        lane->gave_way = false;
        stand_in_room +=
            state->has_stand_in && lane->column == stand_in_column() ? lane->width + 1 : 0;
    }
    int room = fill(ui, &layout, width, skip);
    while (skip < state->scroll && layout.more_right)
        room = fill(ui, &layout, width, ++skip);
    const int lacking = room_wanted(ui, &layout, room);
    const int freed = state->scroll == 0 ? give_way(ui, lacking) : 0;
    room += freed;
    if (freed > 0 && stand_in_room > 0) {
        /* The estimate takes its room from the dead columns, and the command gets what is left. */
        const int left = freed > stand_in_room ? freed - stand_in_room : 0;
        room = fill(ui, &layout, width - left, 0) + left;
    }
    layout.more_right = layout.more_right || freed > 0;
    layout.stretched_width = clamp(room + least_stretch(ui), 0, width);
    const int steps =
        layout.stretched ? (longest - layout.stretched_width + TEXT_STEP - 1) / TEXT_STEP : 0;
    const int most = skip + (steps > 0 ? steps : 0);
    /* One step brings back what gave way, even if there is nothing else to scroll. */
    state->scroll = clamp(state->scroll, 0, most == 0 && lacking > 0 ? 1 : most);
    layout.text_offset = (clamp(state->scroll, 0, most) - skip) * TEXT_STEP;
    return layout;
}
