#pragma once

#include "ui/ui.h"

/* The `draw` of the profile view. It also sets the view's hint and function bar. */
void profile_draw(Ui *ui, View *base, Rect area);
