/* Where cache misses cannot be counted, the estimate of memory waits stands in for the columns of a
 * built-in screen that are -1. That is only on the terminal, and no screen's settings change. */
#pragma once

#include "ui/ui.h"

const Column *wait_estimate_column(void);

/* Adds the estimate to the plan, if the screen is to have it. Call it after plan_use_screen(). */
void wait_estimate_apply(Ui *ui);

/* Whether the column is -1 in every row, and on the screen only because that is built in. */
bool wait_estimate_may_hide(const Ui *ui, const Column *column);
