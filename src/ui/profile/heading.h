/* The words around a profile: what it is of, its subtotals and its notices. */
#pragma once

#include "ui/profile/browser.h"

void heading_draw_subject(Pen pen, const Profile *profile, const char *name);

/* Against the end of the line: the subtotals, or what the search finds. */
void heading_draw_sums(Pen pen, const ProfileBrowser *browser);

/* Wraps a text, which may be NULL, over at most `lines` of the area. Returns how many it took. */
int heading_draw_text(Ui *ui, Rect *area, Look look, const char *text, int lines);

/* Takes at most `lines` off the area. The help has what does not fit. */
void heading_draw_notices(Ui *ui, const Profile *profile, int lines, Rect *area);

/* Off the CPU, takes a line to say which threads are shown, unless there is nothing to choose. */
void heading_draw_threads(Ui *ui, const Profile *profile, Rect *area);
