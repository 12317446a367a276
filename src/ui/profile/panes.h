/* The ways to look at a profile. None is called on a profile with no functions. */
#pragma once

#include "ui/profile/browser.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *enter_label; /* What Enter does. */
    /* Returns a hint for the status line. */
    const char *(*draw)(Ui *ui, ProfileBrowser *browser, Rect area);
    void (*input)(ProfileBrowser *browser, Input input);
    /* Selects a match for the search, and returns whether there is one. */
    bool (*seek)(ProfileBrowser *browser, Seek seek);
    /* On coming from another pane. */
    void (*enter)(ProfileBrowser *browser);
} ProfilePane;

extern const ProfilePane functions_pane, calls_pane, flames_pane, data_pane, waits_pane, code_pane;

/* Shows a function's code, unless it is NULL. */
void code_pane_open(ProfileBrowser *browser, const HotFunction *function);

/* These serve the other panes too. A profile that is not of time has no column of waits. */
void functions_write_share(Pen *pen, const char *indent, double percent);
void functions_write_wait(Pen *pen, const Profile *profile, uint64_t waited, uint64_t whole);
/* A name that is too long loses its arguments and namespaces first. */
void functions_write_short(Pen *pen, Look look, const char *name);
void functions_write_name(Pen pen, const HotFunction *function, const char *search);
bool functions_seek(ProfileBrowser *browser, Seek seek);
