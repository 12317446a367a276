/* The detail view's counters: a line for each column of `Ui.detailed`, with its history. */
#pragma once

#include "ui/ui.h"

enum { COUNTER_NAME_WIDTH = 23 };

typedef struct {
    size_t folded;    /* Columns that need the PMU that is lacking, and share one line. */
    bool has_events;  /* Some line is of a perf event, so COUNTED has something to show. */
    double opened_at; /* The time of the refresh before the view opened. */
} CounterLines;

/* Lists the columns, with those that work here first, and adds what they need to the plan. */
void counter_lines_choose(Ui *ui, CounterLines *lines);

size_t counter_lines_count(const Ui *ui, const CounterLines *lines);
void counter_lines_draw_titles(const Ui *ui, const CounterLines *lines, Pen *pen, Look look);
void counter_lines_draw(Ui *ui, const CounterLines *lines, Pen pen, const Task *process,
                        size_t index);
