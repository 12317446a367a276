/* The figures and names that several panes of a profile write. */
#pragma once

#include "ui/profile/browser.h"

void pane_write_share(Pen *pen, const char *indent, double percent);
/* A profile that is not of time has no column of waits. */
void pane_write_wait(Pen *pen, const Profile *profile, uint64_t waited, uint64_t whole);
/* A name that is too long loses its arguments and namespaces first. */
void pane_write_short(Pen *pen, Look look, const char *name);
void pane_write_name(Pen pen, const HotFunction *function, const char *search);
