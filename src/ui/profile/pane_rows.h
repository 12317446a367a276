/* The list of rows that most panes of a profile have: drawing it, and searching it. */
#pragma once

#include "ui/profile/browser.h"

typedef struct {
    void (*draw)(Pen pen, const ProfileBrowser *browser, size_t row);
    const char *(*name)(const ProfileBrowser *browser, size_t row);
} PaneRows;

/* Draws those of `count` rows that are around the list's cursor. A click on one gives its index. */
void pane_rows_draw(Ui *ui, const PaneRows *rows, const ProfileBrowser *browser, List *list,
                    size_t count, Rect area);

/* The row that the search finds, going round from `selected`; or `count` if there is none. */
size_t pane_rows_find(const PaneRows *rows, const ProfileBrowser *browser, size_t count,
                      size_t selected, Seek seek);
