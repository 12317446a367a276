/* The lines that say that the screen shows the past, or changes since a baseline. */
#pragma once

#include "ui/ui.h"

/* Takes those that apply off the top of `area`. */
void banner_draw(Ui *ui, Rect *area);

/* Whether B now ends the comparison, as it does in the present and at the baseline itself. */
bool banner_key_ends_comparison(const Ui *ui);
