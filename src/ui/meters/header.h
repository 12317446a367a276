/* The meters above the table. */
#pragma once

#include "ui/ui.h"

/* Asks the engine to read what the meters show at this size. They are read even while a view covers
 * them, so that graphs have no gaps. */
void header_ask(Ui *ui, int width, int height);

/* Draws the header at the top of `area`, and removes those lines from it. Returns whether a meter
 * shows the counters' scope. */
bool header_draw(Ui *ui, Rect *area);
