#include "ui/views/thread_lines.h"

#include "base/alloc.h"
#include "table/format.h"
#include "ui/table/cells.h"
#include "ui/widgets/wording.h"

#include <stdlib.h>

enum { SHARE_WIDTH = 6 };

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

void thread_lines_draw_titles(Pen *pen, Look look) {
    for (size_t i = 0; i < LENGTH(thread_fields); i++)
        wording_write_field(pen, thread_fields[i].width, look, thread_fields[i].title,
                            thread_column(i)->format != FORMAT_TEXT);
}

void thread_lines_draw(const Ui *ui, Pen pen, const Task *thread) {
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
        wording_write_field(
            &pen, thread_fields[i].width,
            cell.text == thread->comm ? LOOK_THREAD : cell_look(ui, &row, column, cell),
            cell.text ? cell.text : format_value(cell.value, column->format, STYLE_SHORT).text,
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

void thread_lines_list(TaskList *threads, const Task *process) {
    for (size_t i = 0; i < process->threads.count; i++)
        if (!process->threads.items[i]->ended)
            task_list_add(threads, process->threads.items[i]);
    if (threads->count > 1)
        qsort(threads->items, threads->count, sizeof(Task *), busiest_first);
}
