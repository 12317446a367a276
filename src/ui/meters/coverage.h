/* The line that shows how pmutop counts, and how much of the CPU time that covers. */
#pragma once

#include "ui/ui.h"

/* Draws the header's last line. */
void coverage_draw_line(const Ui *ui, Pen pen);

/* A sentence that offers the key A, if system-wide counting would help and would work; or NULL. */
const char *coverage_offer(const Ui *ui);
