/* Typing a line of text in the function bar. */
#pragma once

#include "ui/ui.h"

enum { PROMPT_LENGTH_MAX = 1024 };

/* The bar for a prompt that has no keys of its own. */
extern const BarItem prompt_plain_bar[];

void prompt_open(Ui *ui, const char *label, const char *text, const BarItem *bar,
                 void (*react)(Ui *, PromptEvent, Input));
void prompt_input(Ui *ui, Input input);
void prompt_draw(Ui *ui, Pen pen);

/* Types or deletes at the end of `text`. Returns whether the input was for that. */
bool prompt_edit(Buffer *text, Input input);
