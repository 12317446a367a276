/* One sentence on what holds the selected row back, with the keys that lead on from it. */
#pragma once

#include "ui/ui.h"

/* For the table. Until a row is selected it shows only keys. */
void sentence_draw(Ui *ui, Pen pen);
/* The hints that a sentence has taken the place of, if there is one. */
void sentence_draw_other_keys(const Ui *ui, Pen *pen);
/* For the detail view. */
void sentence_draw_focus(Ui *ui, Pen pen, const Task *process);
