/* The line that offers a new user the main keys. It has only those that work here. */
#pragma once

#include "ui/ui.h"

/* Whether f is worth offering for `task`, which is NULL for a group. */
bool key_hints_may_sample(const Ui *ui, const Task *task);

/* Writes as many as fit. With no `row`, the keys that act on a row are left out. */
void key_hints_draw(const Ui *ui, Pen *pen, const Row *row);
