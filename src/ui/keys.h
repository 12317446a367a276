/* The table of keys. The help screen and the function bar are drawn from it. */
#pragma once

#include "ui/ui.h"

enum { BINDING_CODES_MAX = 5 };

typedef void Action(Ui *ui, Input input, int argument);

typedef struct {
    const char *heading; /* Starts a section of the help; else NULL. */
    const char *keys;    /* As people write them. */
    const char *help;
    uint32_t codes[BINDING_CODES_MAX];
    Action *action;
    int argument;
    const char *bar_label; /* For a binding whose first code is a function key. */
    bool acts;             /* On processes: --readonly turns it off. */
} Binding;

extern const Binding key_table[];
extern const size_t key_table_count;

void keys_dispatch(Ui *ui, Input input);
void keys_draw_bar(const Ui *ui, Pen *pen);
