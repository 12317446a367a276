#include "ui/views/neighbours.h"

#include "base/alloc.h"
#include "table/format.h"
#include "ui/table/cells.h"
#include "ui/widgets/chrome.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES_MAX = 7, AREA_DIVISOR = 4, NAME_WIDTH = 22, SHARED_WIDTH = 6, HELD_WIDTH = 6 };

/* The neighbours of one name. */
typedef struct {
    const Task *const *members;
    uint32_t member_count;
    double held, busy;
    Closeness closeness;
} Suspect;

static const char *const shared_names[] = {
    [CLOSE_CPU] = "CPU", [CLOSE_CORE] = "core", [CLOSE_CACHE] = "cache"};

static const struct {
    const char *name, *title;
} figures[] = {
    {"PERCENT_CPU", "  CPU%"},
    {"L1D_READ_MISS_PERCENT", "L1D MISS%"},
    {"CACHE_MISS_PERCENT", "CACHE MISS%"},
    {"LLC_READ_MPKI", "LLC MPKI"},
};

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Neighbour *)a)->process->comm, ((const Neighbour *)b)->process->comm);
}

static int likeliest_first(const void *a, const void *b) {
    const Suspect *left = a;
    const Suspect *right = b;
    const double difference =
        right->held != left->held ? right->held - left->held : right->busy - left->busy;
    return (difference > 0) - (difference < 0);
}

/* `members` and `suspects` have room for the whole list. Returns the number of suspects. */
static size_t round_up(const NeighbourList *list, const Task **members, Suspect *suspects) {
    Neighbour *sorted = alloc_array(list->count, sizeof *sorted);
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = list->items[i];
    qsort(sorted, list->count, sizeof *sorted, compare_names);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (i == 0 || compare_names(&sorted[i - 1], &sorted[i]) != 0)
            suspects[count++] = (Suspect){.members = &members[i], .closeness = CLOSE_NOT};
        Suspect *suspect = &suspects[count - 1];
        members[i] = sorted[i].process;
        suspect->member_count++;
        suspect->held += sorted[i].held;
        suspect->busy += members[i]->usage.activities[ACTIVITY_CPU].delta;
        if (sorted[i].closeness < suspect->closeness)
            suspect->closeness = sorted[i].closeness;
    }
    free(sorted);
    qsort(suspects, count, sizeof *suspects, likeliest_first);
    return count;
}

static void write_right(Pen *pen, int width, Look look, const char *text) {
    Pen field = pen_take(pen, width + 1);
    pen_write_right(&field, look, text);
}

static void draw_suspect(const Ui *ui, Pen pen, const Suspect *suspect) {
    Context context = engine_context(ui->engine);
    context.mode = COUNTS_DELTA;
    const Task *first = suspect->members[0];
    pen_take(&pen, 1);
    Pen name = pen_take(&pen, NAME_WIDTH);
    pen_write(&name, LOOK_PROGRAM, first->comm);
    if (suspect->member_count > 1)
        pen_format(&name, LOOK_PLAIN, " (%u)", suspect->member_count);
    else
        pen_format(&name, LOOK_DIM, " %d", first->key.pid);
    write_right(&pen, SHARED_WIDTH, LOOK_PLAIN, shared_names[suspect->closeness]);
    const Value held = {100 * suspect->held / context.snapshot->interval,
                        context.snapshot->waits_for_lost ? NOTE_PARTIAL : 0};
    write_right(&pen, HELD_WIDTH, held.number < 0.05 ? LOOK_DIM : LOOK_WARNING,
                format_value(held, FORMAT_PERCENT, STYLE_SHORT).text);
    const Row row = {.members = suspect->members, .member_count = suspect->member_count};
    for (size_t i = 0; i < LENGTH(figures); i++) {
        const Column *column = column_find_builtin(figures[i].name);
        const Cell cell = row_cell(&row, column, &context);
        write_right(&pen, (int)strlen(figures[i].title), cell_look(ui, &row, column, cell),
                    format_value(cell.value, column->format, STYLE_SHORT).text);
    }
}

static void draw_titles(Pen pen) {
    pen_format(&pen, LOOK_TITLE, " %-*s %*s %*s", NAME_WIDTH, "SUSPECTS, NOT CAUSES", SHARED_WIDTH,
               "SHARES", HELD_WIDTH, "HELD%");
    for (size_t i = 0; i < LENGTH(figures); i++)
        pen_format(&pen, LOOK_TITLE, " %s", figures[i].title);
}

void neighbours_draw(Ui *ui, Rect *area, const Task *process) {
    const Snapshot *snapshot = engine_snapshot(ui->engine);
    const int height = clamp(area->height / AREA_DIVISOR, 0, LINES_MAX);
    if (!snapshot->system_wide || snapshot->past || height < 2)
        return;
    Rect pane = rect_take_bottom(area, height);
    draw_titles(chrome_title(ui, &pane));
    const NeighbourList *list = &snapshot->neighbours;
    const bool known = task_key_equal(list->focus, process->key);
    if (!known || list->count == 0) {
        Pen pen = canvas_pen(&ui->canvas, pane, 0);
        pen_write(&pen, LOOK_DIM,
                  process->ended ? " It has ended."
                  : !known       ? " They come with the next refresh."
                  : process->ran ? " Nothing else ran near it."
                                 : " It has not run.");
        return;
    }
    const Task **members = alloc_array(list->count, sizeof(Task *));
    Suspect *suspects = alloc_array(list->count, sizeof *suspects);
    const size_t count = round_up(list, members, suspects);
    for (int line = 0; line < pane.height && (size_t)line < count; line++)
        draw_suspect(ui, canvas_pen(&ui->canvas, pane, line), &suspects[line]);
    free(suspects);
    free(members);
}
