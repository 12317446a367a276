/* The line that says that the screen shows the past. */
#pragma once

#include "ui/ui.h"

/* Takes it off the top of `area`, unless the present is shown. */
void banner_draw(Ui *ui, Rect *area);
