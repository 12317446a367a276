/* The detail view's list of the processes that this one waits for, each behind the next. */
#pragma once

#include "ui/ui.h"

/* Takes its lines from the top of `area`. It takes none if no other process is waited for. */
void chain_pane_draw(Ui *ui, Rect *area);
