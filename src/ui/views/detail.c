/* One process: every counter with its history, and every thread. */
#include "base/alloc.h"
#include "ui/actions/actions.h"
#include "ui/past/detail_graphs.h"
#include "ui/table/key_hints.h"
#include "ui/table/selection.h"
#include "ui/table/sentence.h"
#include "ui/table/subject.h"
#include "ui/views/blockers.h"
#include "ui/views/chain_pane.h"
#include "ui/views/counter_lines.h"
#include "ui/views/neighbours.h"
#include "ui/views/thread_lines.h"
#include "ui/widgets/chrome.h"

#include <stdio.h>
#include <sys/param.h>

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
    CounterLines counters;
    TaskKey origin; /* The process whose chain of waits led here, to which Esc returns; or zero. */
} Detail;

/* The table's keys that work here too. */
static const uint32_t shared_keys[] = {
    'd', 'R', 'Z', 'f',        'b',        'w',        'e',        'l', 'x', 's', 'a', 'Y', 'i',
    'k', '[', ']', INPUT_F(7), INPUT_F(8), INPUT_F(9), INPUT_F(1), '(', ')', '{', '}', '@'};

/* NULL if it has gone, or was not there at the time that is shown. */
static const Task *focused_process(const Ui *ui) {
    return snapshot_find(engine_snapshot(ui->engine), engine_plan(ui->engine)->focus);
}

/* History keeps no threads, unless they were shown then. */
static bool has_thread_pane(const Ui *ui, const Detail *detail) {
    return detail->threads.count > 0 || !engine_snapshot(ui->engine)->past;
}

static void draw_pane(Ui *ui, Detail *detail, Pane pane, Rect area, const Task *process) {
    canvas_add_zone(&ui->canvas, area, (Input){.code = INPUT_PICK_ITEM, .pane = pane});
    Pen title = chrome_title(ui, &area);
    const Look look = pane == detail->pane ? LOOK_SORTED : LOOK_TITLE;
    pen_tint(&title, look);
    List *list = &detail->lists[pane];
    const int shown = list_fit(list, detail->counts[pane], area.height);
    Pen whole = title;
    Pen marks = pane == PANE_COUNTERS ? pen_take(&whole, COUNTER_NAME_WIDTH) : whole;
    if (pane == PANE_COUNTERS)
        counter_lines_draw_titles(ui, &detail->counters, &title, look);
    else
        thread_lines_draw_titles(&title, look);
    const bool more = list->top + (size_t)shown < detail->counts[pane];
    if (more)
        pen_write_right(&marks, look, "(more) ");
    for (int line = 0; line < shown; line++) {
        const size_t index = list->top + (size_t)line;
        const Pen pen = canvas_pen(&ui->canvas, area, line);
        if (pane == PANE_COUNTERS)
            counter_lines_draw(ui, &detail->counters, pen, process, index);
        else if (index > 0 && detail->threads.items[index] == detail->threads.items[index - 1])
            blockers_draw(&detail->blockers, pen, detail->threads.items[index]);
        else
            thread_lines_draw(ui, pen, detail->threads.items[index]);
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
    const Task *process = focused_process(ui);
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
    detail->counts[PANE_COUNTERS] = counter_lines_count(ui, &detail->counters);
    detail->counts[PANE_THREADS] = detail->threads.count;
    const int left_over = area.height - (int)detail->counts[PANE_COUNTERS] - 1;
    const int share = detail->pane == PANE_THREADS ? area.height * 2 / 3 : area.height / 3;
    const int threads_height =
        !has_thread_pane(ui, detail)
            ? 0
            : clamp((int)detail->threads.count + 1, 2, left_over > share ? left_over : share);
    draw_pane(ui, detail, PANE_COUNTERS,
              rect_take_top(&area, clamp(area.height - threads_height, 0,
                                         (int)detail->counts[PANE_COUNTERS] + 1)),
              process);
    if (has_thread_pane(ui, detail))
        draw_pane(ui, detail, PANE_THREADS, area, process);
}

static void relist_threads(const Ui *ui, Detail *detail) {
    const Task *process = focused_process(ui);
    detail->threads.count = 0;
    if (!process)
        return;
    thread_lines_list(&detail->threads, process);
    blockers_add_lines(&detail->blockers, &detail->threads);
}

static void set_bar(const Ui *ui, Detail *detail) {
    const Task *process = focused_process(ui);
    BarItem *item = detail->bar;
    if (has_thread_pane(ui, detail))
        *item++ = (BarItem){"Tab", "Pane", INPUT_TAB};
    *item++ = (BarItem){"d", "Counts", 'd'};
    if (key_hints_may_sample(ui, process))
        *item++ = (BarItem){"f", "Functions", 'f'};
    if (!ui->readonly && !engine_snapshot(ui->engine)->past) {
        *item++ = (BarItem){"a", "CPUs", 'a'};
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
    relist_threads(ui, detail);
    if (!has_thread_pane(ui, detail))
        detail->pane = PANE_COUNTERS;
    set_bar(ui, detail);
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
                        : detail->counters.has_events
                            ? "COUNTED: the share of its time for which the event had a counter."
                            : "";
    detail->origin = origin;
    detail->counters.opened_at = engine_snapshot(ui->engine)->now;
    blockers_free(&detail->blockers);
    detail->blockers = (Blockers){0};
    trace_free(&ui->detail_trace);
    engine_plan(ui->engine)->focus = process->key;
    ui_apply(ui);
    update(ui, &detail->view);
}

static void take_input(Ui *ui, View *view, Input input) {
    Detail *detail = (Detail *)view;
    const Task *destination = NULL;
    if (input.code == INPUT_ENTER)
        subject_chain(ui, &destination);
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
    trace_free(&ui->detail_trace);
    engine_plan(ui->engine)->focus = (TaskKey){0};
    engine_plan(ui->engine)->focus_events = 0;
    engine_plan(ui->engine)->focus_rates = 0;
    ui_apply(ui);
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
    subject_chain(ui, &destination);
    Detail *detail = ui_open(ui, &kind, NULL, sizeof *detail);
    set_bar(ui, detail);
    counter_lines_choose(ui, &detail->counters);
    show_process(ui, detail, destination ? destination : process,
                 destination ? process->key : (TaskKey){0});
    /* Only now that its probe has been tried is it known whether the network's lines work. */
    counter_lines_choose(ui, &detail->counters);
}
