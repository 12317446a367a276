/* One process: every counter with its history, and every thread. */
#include "base/alloc.h"
#include "table/format.h"
#include "ui/actions/actions.h"
#include "ui/past/detail_graphs.h"
#include "ui/table/cells.h"
#include "ui/table/key_hints.h"
#include "ui/table/lanes.h"
#include "ui/table/selection.h"
#include "ui/table/sentence.h"
#include "ui/table/status.h"
#include "ui/views/blockers.h"
#include "ui/views/chain_pane.h"
#include "ui/views/neighbours.h"
#include "ui/widgets/chrome.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { NAME_WIDTH = 23, VALUE_WIDTH = 8, COUNTED_WIDTH = 7, NOTES_WIDTH = 16, SHARE_WIDTH = 6 };

typedef enum { PANE_COUNTERS, PANE_THREADS, PANE_COUNT } Pane;

typedef struct {
    View view;
    List lists[PANE_COUNT];
    size_t counts[PANE_COUNT];
    Pane pane;
    TaskList threads; /* One that is blocked on something is there twice, for a second line. */
    Blockers blockers;
    char title[256];
    BarItem bar[9];
    size_t folded;    /* Columns that need the PMU that is lacking, and share one line. */
    bool has_events;  /* Some row is of a perf event, so COUNTED has something to show. */
    double opened_at; /* The time of the refresh before it opened. */
    TaskKey origin; /* The process whose chain of waits led here, to which Esc returns; or zero. */
} Detail;

/* The table's keys that work here too. */
static const uint32_t shared_keys[] = {
    'd', 'R', 'Z', 'f',        'b',        'w',        'e',        'l', 'x', 's', 'a', 'Y', 'i',
    'k', '[', ']', INPUT_F(7), INPUT_F(8), INPUT_F(9), INPUT_F(1), '(', ')', '{', '}', '@'};

/* The least share of the time for which any of the column's events had a counter; negative if none.
 */
static double counted_share(const Task *process, const Column *column, CountMode mode) {
    Wants wants = {0};
    column_add_wants(column, &wants);
    double least = -1;
    for (EventSet rest = wants.events & process->usage.counted; rest; rest &= rest - 1) {
        const Count *count = task_count(process, events_first(rest));
        const Tally *tally = mode == COUNTS_TOTAL ? &count->total : &count->delta;
        const double share = tally->running < tally->enabled ? tally->running / tally->enabled : 1;
        least = least < 0 || share < least ? share : least;
    }
    return least;
}

static void write_field(Pen *pen, int width, Look look, const char *text, bool right) {
    Pen field = pen_take(pen, width);
    (right ? pen_write_right : pen_write_marked)(&field, look, text);
    pen_take(pen, 1);
}

/* What the table does not count has been counted only since the view opened, and its total must not
 * be set against an older one. Returns words for the span if that is not the table's. */
static const char *choose_span(const Ui *ui, const Detail *detail, const Column *column,
                               CountMode *mode) {
    const Wants *table = &engine_needs(ui->engine)->wants;
    Wants wants = {0};
    column_add_wants(column, &wants);
    const EventSet late = wants.events & ~events_with_groups(table->events);
    if (*mode != COUNTS_TOTAL || column->kind == COLUMN_RATE ||
        detail->opened_at < engine_snapshot(ui->engine)->totals_since ||
        !(late || wants.sources & SOURCES_SUMMED & ~table->sources))
        return NULL;
    if (!column->formula && late == wants.events)
        return "since Enter";
    *mode = COUNTS_DELTA;
    return "last delta";
}

static void draw_counter(Ui *ui, const Detail *detail, Pen pen, const Task *process,
                         const Column *column) {
    Context context = engine_context(ui->engine);
    const char *span = choose_span(ui, detail, column, &context.mode);
    const Row row = {.task = process};
    const Cell cell = row_cell(&row, column, &context);
    const double share =
        value_missing(cell.value) ? -1 : counted_share(process, column, context.mode);
    char counted[16] = "";
    if (share >= 0)
        snprintf(counted, sizeof counted, "%.0f%%", 100 * share);
    buffer_truncate(&ui->scratch, 0);
    format_notes(&ui->scratch, cell.value.notes, "+");
    if (span && !value_missing(cell.value))
        buffer_format(&ui->scratch, "%s%s", ui->scratch.length ? ", " : "", span);
    pen_take(&pen, 1);
    write_field(&pen, NAME_WIDTH, value_missing(cell.value) ? LOOK_DIM : LOOK_LABEL, column->name,
                false);
    char value[sizeof(Formatted) + sizeof "/s"];
    snprintf(value, sizeof value, "%s%s",
             format_value(cell.value, column->format, STYLE_SHORT).text,
             lane_shows_rate(column, context.mode) && !value_missing(cell.value) ? "/s" : "");
    const bool is_none = column->zero_is_none && cell.value.number == 0 && !cell.value.notes;
    write_field(&pen, VALUE_WIDTH, cell_look(ui, &row, column, cell), is_none ? "none" : value,
                true);
    if (detail->has_events)
        write_field(&pen, COUNTED_WIDTH, share < 1 ? LOOK_WARNING : LOOK_PLAIN, counted, true);
    write_field(&pen, NOTES_WIDTH, value_missing(cell.value) ? LOOK_DIM : LOOK_WARNING,
                ui->scratch.data, false);
    if (!is_none)
        detail_graphs_draw(ui, pen, column);
}

static void draw_counter_titles(const Detail *detail, Pen *pen, Look look) {
    pen_take(pen, 1);
    write_field(pen, NAME_WIDTH, look, "COUNTER", false);
    write_field(pen, VALUE_WIDTH, look, "VALUE", true);
    if (detail->has_events)
        write_field(pen, COUNTED_WIDTH, look, "COUNTED", true);
    write_field(pen, NOTES_WIDTH, look, "NOTES", false);
}

static void draw_folded(const Ui *ui, const Detail *detail, Pen pen) {
    pen_format(&pen, LOOK_DIM, " %zu more are -1: %s", detail->folded,
               engine_counting_support(ui->engine)->obstacle);
}

/* SLEEP% has no column here: it is 100 - RUN% - WAIT%. */
static const struct {
    const char *name, *title;
    int width;
} thread_fields[] = {
    {"PID", "TID", 8},
    {"COMM", "THREAD", 15},
    {"STATE", "S", 1},
    {"PERCENT_CPU", "RUN%", SHARE_WIDTH},
    {"PERCENT_WAIT", "WAIT%", SHARE_WIDTH},
    {NULL, "SLEEP%", SHARE_WIDTH},
    {"SLEEPS_ON", "ON", 6},
    {"SYSCALL", "SYSCALL", 15},
    {"WCHAN", "WCHAN", 64},
};

static const Column *thread_column(size_t field) {
    return column_find_builtin(thread_fields[field].name ? thread_fields[field].name
                                                         : "PERCENT_CPU");
}

static void draw_thread_titles(Pen *pen, Look look) {
    for (size_t i = 0; i < LENGTH(thread_fields); i++)
        write_field(pen, thread_fields[i].width, look, thread_fields[i].title,
                    thread_column(i)->format != FORMAT_TEXT);
}

static void draw_thread(const Ui *ui, Pen pen, const Task *thread) {
    const Context context = engine_context(ui->engine);
    const Row row = {.task = thread};
    Value rest = {100, 0};
    for (size_t i = 0; i < LENGTH(thread_fields); i++) {
        const Column *column = thread_column(i);
        const Cell cell =
            thread_fields[i].name ? row_cell(&row, column, &context) : (Cell){rest, NULL};
        if (column->format == FORMAT_PERCENT)
            rest = (Value){rest.number > cell.value.number ? rest.number - cell.value.number : 0,
                           notes_merge(rest.notes, cell.value.notes)};
        write_field(&pen, thread_fields[i].width,
                    cell.text == thread->comm ? LOOK_THREAD : cell_look(ui, &row, column, cell),
                    cell.text ? cell.text
                              : format_value(cell.value, column->format, STYLE_SHORT).text,
                    column->format != FORMAT_TEXT);
    }
}

static int busiest_first(const void *a, const void *b) {
    const Task *left = *(const Task *const *)a;
    const Task *right = *(const Task *const *)b;
    const double difference =
        right->usage.activities[ACTIVITY_CPU].delta - left->usage.activities[ACTIVITY_CPU].delta;
    return difference != 0 ? (difference > 0) - (difference < 0) : left->key.pid - right->key.pid;
}

static void list_threads(Detail *detail, const Task *process) {
    for (size_t i = 0; i < process->threads.count; i++)
        if (!process->threads.items[i]->ended)
            task_list_add(&detail->threads, process->threads.items[i]);
    if (detail->threads.count > 1)
        qsort(detail->threads.items, detail->threads.count, sizeof(Task *), busiest_first);
    blockers_add_lines(&detail->blockers, &detail->threads);
}

static void draw_pane(Ui *ui, Detail *detail, Pane pane, Rect area, const Task *process) {
    canvas_add_zone(&ui->canvas, area, (Input){.code = INPUT_PICK_ITEM, .pane = pane});
    Pen title = chrome_title(ui, &area);
    const Look look = pane == detail->pane ? LOOK_SORTED : LOOK_TITLE;
    pen_tint(&title, look);
    List *list = &detail->lists[pane];
    const int shown = list_fit(list, detail->counts[pane], area.height);
    Pen whole = title;
    Pen marks = pane == PANE_COUNTERS ? pen_take(&whole, NAME_WIDTH) : whole;
    if (pane == PANE_COUNTERS)
        draw_counter_titles(detail, &title, look);
    else
        draw_thread_titles(&title, look);
    const bool more = list->top + (size_t)shown < detail->counts[pane];
    if (pane == PANE_COUNTERS)
        detail_graphs_draw_axis(ui, title, look);
    if (more)
        pen_write_right(&marks, look, " more ");
    for (int line = 0; line < shown; line++) {
        const size_t index = list->top + (size_t)line;
        if (pane == PANE_COUNTERS && index == ui->detailed.count)
            draw_folded(ui, detail, canvas_pen(&ui->canvas, area, line));
        else if (pane == PANE_COUNTERS)
            draw_counter(ui, detail, canvas_pen(&ui->canvas, area, line), process,
                         ui->detailed.items[index]);
        else if (index > 0 && detail->threads.items[index] == detail->threads.items[index - 1])
            blockers_draw(&detail->blockers, canvas_pen(&ui->canvas, area, line),
                          detail->threads.items[index]);
        else
            draw_thread(ui, canvas_pen(&ui->canvas, area, line), detail->threads.items[index]);
    }
}

static void draw_heading(Ui *ui, Pen pen, const Task *process) {
    static const char *const modes[COUNTS_MODE_COUNT] = {"", "deltas  ", "totals  "};
    pen_format(&pen, LOOK_VALUE, " %d ", process->key.pid);
    pen_format(&pen, LOOK_LABEL, " %s  nice %d  (%s)  ", process->user ? process->user : "",
               process->nice, scope_name(engine_counting_support(ui->engine)->scope));
    pen_write(&pen, LOOK_WARNING, modes[engine_plan(ui->engine)->mode]);
    pen_write(&pen, LOOK_WARNING,
              process->ended                      ? "ENDED  "
              : engine_snapshot(ui->engine)->past ? ""
              : engine_plan(ui->engine)->paused   ? "PAUSED  "
                                                  : "");
    pen_write_marked(&pen, LOOK_STRONG, task_command(process));
}

static void draw(Ui *ui, View *view, Rect area) {
    Detail *detail = (Detail *)view;
    const Task *process =
        snapshot_find(engine_snapshot(ui->engine), engine_plan(ui->engine)->focus);
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0);
    if (!process) {
        pen_format(&pen, LOOK_WARNING, " %s %s.", detail->title,
                   engine_snapshot(ui->engine)->past ? "was not there at this time" : "has ended");
        return;
    }
    draw_heading(ui, pen, process);
    sentence_draw_focus(ui, canvas_pen(&ui->canvas, rect_take_top(&area, 1), 0), process);
    chain_pane_draw(ui, &area);
    neighbours_draw(ui, &area, process);
    detail->counts[PANE_COUNTERS] = ui->detailed.count + (detail->folded > 0);
    detail->counts[PANE_THREADS] = detail->threads.count;
    const int left_over = area.height - (int)detail->counts[PANE_COUNTERS] - 1;
    const int share = detail->pane == PANE_THREADS ? area.height * 2 / 3 : area.height / 3;
    const int threads_height =
        clamp((int)detail->threads.count + 1, 2, left_over > share ? left_over : share);
    draw_pane(ui, detail, PANE_COUNTERS,
              rect_take_top(&area, clamp(area.height - threads_height, 0,
                                         (int)detail->counts[PANE_COUNTERS] + 1)),
              process);
    draw_pane(ui, detail, PANE_THREADS, area, process);
}

static void relist_threads(const Ui *ui, Detail *detail) {
    const Task *process =
        snapshot_find(engine_snapshot(ui->engine), engine_plan(ui->engine)->focus);
    detail->threads.count = 0;
    if (process)
        list_threads(detail, process);
}

static void set_bar(const Ui *ui, Detail *detail) {
    const Task *process =
        snapshot_find(engine_snapshot(ui->engine), engine_plan(ui->engine)->focus);
    BarItem *item = detail->bar;
    *item++ = (BarItem){"Tab", "Pane", INPUT_TAB};
    *item++ = (BarItem){"d", "Counts", 'd'};
    if (key_hints_may_sample(ui, process))
        *item++ = (BarItem){"f", "Functions", 'f'};
    if (!ui->readonly && !engine_snapshot(ui->engine)->past) {
        *item++ = (BarItem){"a", "Pin", 'a'};
        *item++ = (BarItem){"F7", "Nice-", INPUT_F(7)};
        *item++ = (BarItem){"F8", "Nice+", INPUT_F(8)};
        *item++ = (BarItem){"F9", "Kill", INPUT_F(9)};
    }
    *item++ = (BarItem){"Esc", detail->origin.pid ? "Back" : "Done", INPUT_ESCAPE};
    *item = (BarItem){0};
    detail->view.bar = detail->bar;
}

static void fill(Ui *ui, View *view) {
    Detail *detail = (Detail *)view;
    set_bar(ui, detail);
    relist_threads(ui, detail);
    /* A whole screenful each way, since the pane may grow. */
    const size_t height = (size_t)ui->canvas.height;
    const size_t top = MIN(detail->lists[PANE_THREADS].top, detail->threads.count);
    const size_t first = top > height ? top - height : 0;
    const size_t end = MIN(top + height, detail->threads.count);
    if (end > first)
        engine_fill_tasks(ui->engine, detail->threads.items + first, end - first,
                          SOURCE_WCHAN | SOURCE_SYSCALL);
    /* That has made a new snapshot, with new records. */
    relist_threads(ui, detail);
    detail_graphs_fill(ui);
}

static bool update(Ui *ui, View *view) {
    return blockers_update(&((Detail *)view)->blockers, ui, view);
}

static bool is_shared(Input input) {
    for (size_t i = 0; i < LENGTH(shared_keys); i++)
        if (shared_keys[i] == input.code)
            return true;
    return false;
}

static void show_process(Ui *ui, Detail *detail, const Task *process, TaskKey origin) {
    snprintf(detail->title, sizeof detail->title, "%d (%s)", process->key.pid, process->comm);
    detail->view.hint = origin.pid ? "Esc: the details of the process that waits for this one."
                        : detail->has_events
                            ? "COUNTED: the share of its time for which the event had a counter."
                            : "";
    detail->origin = origin;
    detail->opened_at = engine_snapshot(ui->engine)->now;
    blockers_free(&detail->blockers);
    detail->blockers = (Blockers){0};
    trace_free(&ui->course);
    engine_plan(ui->engine)->focus = process->key;
    ui_apply(ui);
    update(ui, &detail->view);
}

static void take_input(Ui *ui, View *view, Input input) {
    Detail *detail = (Detail *)view;
    const Task *destination = NULL;
    if (input.code == INPUT_ENTER)
        sentence_chain(ui, &destination);
    const Task *origin = input.code == INPUT_ESCAPE && detail->origin.pid
                             ? snapshot_find(engine_snapshot(ui->engine), detail->origin)
                             : NULL;
    if (destination)
        show_process(ui, detail, destination, engine_plan(ui->engine)->focus);
    else if (origin)
        show_process(ui, detail, origin, (TaskKey){0});
    else if (input_leaves(input) || input.code == INPUT_ENTER)
        ui_close(ui);
    else if (input.code == INPUT_TAB || input.code == INPUT_BACK_TAB ||
             input.code == INPUT_PICK_ITEM)
        detail->pane =
            input.code == INPUT_PICK_ITEM ? (Pane)(input.pane % PANE_COUNT) : (Pane)!detail->pane;
    else if (is_shared(input))
        ui->passed_on = input;
    else
        list_scroll(&detail->lists[detail->pane], detail->counts[detail->pane], input);
}

static void close_detail(Ui *ui, View *view) {
    task_list_free(&((Detail *)view)->threads);
    blockers_free(&((Detail *)view)->blockers);
    trace_free(&ui->course);
    engine_plan(ui->engine)->focus = (TaskKey){0};
    engine_plan(ui->engine)->focus_events = 0;
    ui_apply(ui);
}

static bool is_detailed(const Ui *ui, const Column *column) {
    static const char *const limits[] = {"OPEN_FILES",       "OPEN_FILES_LIMIT",
                                         "CGROUP_MEMORY",    "CGROUP_MEMORY_LIMIT",
                                         "CGROUP_CPU_LIMIT", "PERCENT_THROTTLED"};
    /* These are measured for every process or for none, and starting them restarts all totals. */
    if (column->source & (SOURCE_MEMORY_WAIT | SOURCE_NETWORK))
        return (column->source & ~engine_needs(ui->engine)->wants.sources) == 0;
    for (size_t i = 0; i < LENGTH(limits); i++)
        if (column == column_find_builtin(limits[i]))
            return true;
    return column->detailed ||
           (section_table[column->section].detailed && column->kind != COLUMN_VERDICT);
}

/* Those that work here come first. */
static void list_counters(Ui *ui, Detail *detail) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    ColumnList all = {0};
    catalog_list(engine_catalog(ui->engine), &all);
    ui->detailed.count = 0;
    for (int missing = 0; missing <= 1; missing++) {
        for (size_t i = 0; i < all.count; i++) {
            const char *why = status_why_missing(ui, all.items[i]);
            if (!is_detailed(ui, all.items[i]) || (why != NULL) != missing)
                continue;
            if (why && why == support->obstacle && !support->off)
                detail->folded++;
            else
                column_list_add(&ui->detailed, all.items[i]);
        }
    }
    column_list_free(&all);
}

ACTION(action_detail) {
    static const ViewKind kind = {.draw = draw,
                                  .fill = fill,
                                  .input = take_input,
                                  .update = update,
                                  .close = close_detail,
                                  .hides_header = true};
    const Row *row = selection_row(ui);
    if (!row || row->group) {
        action_fold(ui, input, 0);
        return;
    }
    const Task *process = selection_task(ui)->process;
    const Task *destination;
    sentence_chain(ui, &destination);
    Detail *detail = ui_open(ui, &kind, NULL, sizeof *detail);
    set_bar(ui, detail);
    list_counters(ui, detail);
    Wants wants = {0};
    for (size_t i = 0; i < ui->detailed.count; i++)
        column_add_wants(ui->detailed.items[i], &wants);
    engine_plan(ui->engine)->focus_events = wants.events;
    detail->has_events = (wants.events & events_countable(engine_events(ui->engine))) != 0;
    show_process(ui, detail, destination ? destination : process,
                 destination ? process->key : (TaskKey){0});
}
