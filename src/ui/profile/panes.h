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

/* The `seek` of the panes that select a function. */
bool functions_seek(ProfileBrowser *browser, Seek seek);

const ProfilePane *panes_at_tab(const Profile *profile, ProfileTab tab);
/* A function's code covers the pane of its tab. */
const ProfilePane *panes_shown(const ProfileBrowser *browser);
