/* The screen's state, and what every view and action may do with it. It knows no terminal. */
#pragma once

#include "base/map.h"
#include "engine/series.h"
#include "engine/trace.h"
#include "ui/past/timeline_state.h"
#include "ui/profile/saver.h"
#include "ui/widgets/list.h"

typedef struct Ui Ui;
typedef struct View View;
typedef struct ShownCell ShownCell;
typedef struct Binding Binding;

/* One entry of the function bar. A list of them ends with a NULL key. */
typedef struct {
    const char *key, *label;
    uint32_t code;
} BarItem;

typedef struct {
    void (*draw)(Ui *ui, View *view, Rect area);
    void (*input)(Ui *ui, View *view, Input input);
    /* Optional: asks the engine for what the next draw() will show. */
    void (*fill)(Ui *ui, View *view);
    /* Optional: after each refresh and answer, and every `tick_seconds` of the view if that is not
     * 0. It returns whether to draw again. */
    bool (*update)(Ui *ui, View *view);
    /* Optional: frees what the view points to. */
    void (*close)(Ui *ui, View *view);
    bool hides_header;
    bool outlasts_command; /* The screen stays after the command has ended, until this closes. */
} ViewKind;

/* The first member of each view's own structure. */
struct View {
    const ViewKind *kind;
    const BarItem *bar;
    const char *hint; /* For the status line; or NULL. */
    double tick_seconds;
    bool takes_text; /* Letters go into a line of text, so they may be pasted. */
    View *below;     /* The view that comes back when this one closes; or NULL. */
};

typedef enum { PROMPT_CHANGED, PROMPT_DONE, PROMPT_CANCELLED, PROMPT_OTHER_KEY } PromptEvent;

/* A line of text being typed, in place of the function bar. */
typedef struct {
    const char *label; /* NULL while there is none. */
    const BarItem *bar;
    void (*react)(Ui *ui, PromptEvent event, Input input);
    Buffer text;
    size_t cursor; /* Bytes into the text. */
    bool offered;  /* The text is from last time, and typing replaces it. */
    bool failed;
} Prompt;

/* What a row stands for, from one refresh to the next. */
typedef struct {
    TaskKey key;
    bool thread;
    uint64_t group;
} RowKey;

typedef struct {
    const Column *column;
    int content; /* The widest cell so far. It only grows, so that the table does not jitter. */
    int width;
    int bar; /* The part of `width` that a bar takes. */
    bool visible;
    bool uncountable;     /* As wait_estimate_may_hide() says. */
    bool hidden_for_room; /* Only an uncountable column is. */
    bool blank;           /* In every row on the screen, as PID is for groups. */
    Notes notes;          /* Of the cells on the screen. */
} ColumnSlot;

typedef enum {
    TABLE_UNSEEN,
    TABLE_FOCUSED,
    TABLE_BESIDE,  /* A menu has the keys. */
    TABLE_PREVIEW, /* Its top rows, under Setup. */
} TableRole;

typedef struct {
    size_t first, count;
} RowRange;

typedef struct {
    TableRole role; /* As last drawn, */
    int height;     /* and with room for this many rows. */
    List list;
    RowKey selected;
    bool anchored; /* The user has chosen a row. Until then the selection is the top row. */
    bool following, must_reveal;
    bool newly_tagged;    /* So the next action is meant for tagged rows, not the selected one. */
    int scroll;           /* Sideways: first by columns, then through the command. */
    const Column *newest; /* Just added, so kept in view. */
    ColumnList turned_on; /* By the user in this run, so shown even if they are -1. */
    bool estimate_added;  /* The plan has the estimate of memory waits, and the screen does not. */
    ColumnSlot *slots;
    size_t slot_count, slot_capacity;
    ShownCell *cells; /* Of the rows on the screen. */
    size_t cell_capacity;
    int32_t typed_pid;
    double subject_due; /* When the selected process is to be measured from; or 0. */
} TableState;

struct Ui {
    /* Set by the owner. */
    Engine *engine;
    Settings *settings;
    Settings
        *saved; /* Only what differs from these is saved, so a change to both is for one run. */
    StringList *extras;
    size_t screen;
    bool readonly;
    double highlight_seconds;
    uint32_t uid;
    char user_name[64];         /* Of the user whose processes alone are watched. */
    const char *command_output; /* The file that a command writes to; or NULL. */
    const ProfileSaver *saver;
    StringList *warnings; /* They are printed on leaving. */
    bool command_ended;

    /* For the owner to act on. */
    bool quit;
    bool remeasure; /* Something new is being counted, so the next refreshes should come soon. */
    bool refresh_now;
    bool repaint;

    const Binding *bindings;
    size_t binding_count;
    Input passed_on; /* By a view or prompt, to the table's keys. */

    Canvas canvas;
    bool header_shown, header_shows_scope;
    double first_hints_until; /* What is said only once stays until then, or until the first key. */
    double first_uptime;      /* Processes that started later are new. */
    TableState table;
    View *view;
    Prompt prompt;
    Buffer filter, search, scratch;
    TimelineState timeline;
    TimeTrace detail_trace; /* For the detail view's graphs. */
    SeriesCache graphs;     /* Of the meters that show their past. */
    ColumnList detailed;
    Error message;
    Look message_look;
    double message_until;
};

static inline Screen *ui_screen(const Ui *ui) {
    return &ui->settings->screens[ui->screen];
}

static inline bool ui_option(const Ui *ui, OptionId id) {
    return ui->settings->options[id] != 0;
}

/* False while a view or a prompt takes them, so the table's keys must not be offered. */
static inline bool ui_table_has_keys(const Ui *ui) {
    return !ui->view && !ui->prompt.label;
}

/* Makes the table follow a change to the settings or the plan. */
void ui_apply(Ui *ui);
/* Shows a message in the status line, for a few seconds. */
void ui_say(Ui *ui, Look look, const char *format, ...) __attribute__((format(printf, 3, 4)));
void ui_refuse_paste(Ui *ui);
/* Allocates a zeroed view of `size` bytes, on top of the present one. */
void *ui_open(Ui *ui, const ViewKind *kind, const BarItem *bar, size_t size);
void ui_close(Ui *ui);
/* Whether the input is one of the keys that leave a view. */
bool input_leaves(Input input);
