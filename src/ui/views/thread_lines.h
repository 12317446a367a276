/* The detail view's threads: how each spends its time, and what it sleeps in. */
#pragma once

#include "ui/ui.h"

/* Adds the live threads of the process, with the busiest first. */
void thread_lines_list(TaskList *threads, const Task *process);

void thread_lines_draw_titles(Pen *pen, Look look);
void thread_lines_draw(const Ui *ui, Pen pen, const Task *thread);
