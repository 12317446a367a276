/* Text for a line of any width. What does not fit is left out whole, or else marked as cut. */
#pragma once

#include "ui/term/canvas.h"

/* Writes all of `text` or none of it, and returns whether it did. */
bool wording_write_whole(Pen *pen, Look look, const char *text);

/* Writes as many of the clauses of `text` as fit, and a full stop. A clause ends before a comma or
 * a semicolon. If not even the first fits, it is cut and marked. */
void wording_write_clauses(Pen *pen, Look look, const char *text);

/* Takes `width` cells for `text`, and one for a gap. */
void wording_write_field(Pen *pen, int width, Look look, const char *text, bool right);
