/* Setup: pages of lists side by side, above a preview of the table. */
#pragma once

#include "ui/ui.h"

enum { SETUP_PANES_MAX = HEADER_COLUMNS_MAX + 1, SETUP_LINES_MAX = 30 };

typedef struct Setup Setup;

/* BOX_GAP keeps a line in step with the boxes around it. */
typedef enum { BOX_NONE, BOX_GAP, BOX_EMPTY, BOX_TICKED } Box;

/* One line of a list. The strings need last only until the next call. */
typedef struct {
    Box box;
    const char *name;
    const char *status; /* A word or two after the name; or NULL. */
    Look status_look;
    const char *text; /* The rest of the line; or NULL. */
    const char *hint; /* For the status line while the cursor is on it; or NULL. */
} SetupItem;

typedef struct {
    const char *name;
    const char *titles[SETUP_PANES_MAX]; /* One for each pane. */
    /* Optional, in their place, for a page whose panes vary. NULL past the last. */
    const char *(*title)(const Ui *ui, size_t pane);
    int name_width, status_width;
    const BarItem *bar;
    /* Optional: brings the lists up to date, which may take I/O as drawing may not. */
    void (*fill)(Ui *ui, Setup *setup);
    size_t (*count)(Ui *ui, Setup *setup, size_t pane);
    SetupItem (*item)(Ui *ui, Setup *setup, size_t pane, size_t index);
    /* Enter and a click arrive as a space, except on a page that takes text. */
    void (*input)(Ui *ui, Setup *setup, Input input);
    bool takes_text;
    bool input_when_empty; /* Some of its keys need no item. */
    /* In this many of the first, Enter picks an item up for the arrows; never in the last of
     * several. */
    size_t ordered_panes;
} SetupPage;

#define SETUP_BAR(...)                                                                             \
    (const BarItem[]) {                                                                            \
        __VA_ARGS__, {"Tab", "Page", INPUT_TAB}, {"F10", "Done", INPUT_F(10)}, {                   \
            0                                                                                      \
        }                                                                                          \
    }

typedef struct {
    char *spec, *description;
    bool tried;  /* The next two are known. Trying opens the event, so it waits until it is near. */
    Notes notes; /* As in Event. */
    char *why;   /* What the notes come from; or NULL. */
} EventEntry;

struct Setup {
    View view;
    size_t page, pane;
    bool carrying; /* The item under the cursor goes with it. */
    List lists[SETUP_PANES_MAX];
    ColumnList columns; /* Working memory of the pages of columns. */
    Buffer text, hint;

    /* The event browser. */
    Buffer query;
    EventEntry *events;
    size_t event_count, event_capacity;
    size_t *matches;
    size_t match_count;
};

extern const SetupPage setup_counters_page, setup_columns_page, setup_events_page,
    setup_screens_page, setup_meters_page, setup_display_page, setup_colors_page;

/* The place of the cursor in the pane that has it. */
size_t *setup_cursor(Setup *setup);

/* -1 or 1 for the keys that move an item up or down, if that stays within `count` items; else 0. */
int setup_move_step(Setup *setup, Input input, size_t count);
bool setup_removes(Input input);

/* Says whether a column or an event with these notes works here. */
void setup_set_status(SetupItem *item, Notes notes);

void setup_free_events(Setup *setup);
