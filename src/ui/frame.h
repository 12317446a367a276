/* The screen as its owner drives it: inputs and refreshes in, a canvas out. */
#pragma once

#include "ui/ui.h"

/* `ui` starts zeroed but for the owner's part. The engine has made its first refresh. */
void ui_start(Ui *ui, bool unicode);
void ui_free(Ui *ui);
/* Whether a view is open that would be lost if the screen ended with its command. */
bool ui_outlasts_command(const Ui *ui);

void ui_input(Ui *ui, Input input);
void ui_refreshed(Ui *ui);
/* Answers have come from the feed. */
void ui_answered(Ui *ui);
/* The time at which to call ui_tick(), which returns whether to draw again. */
double ui_next_tick(const Ui *ui);
bool ui_tick(Ui *ui);

/* Asks the engine for what will be in sight, and then draws that with no I/O. */
void ui_render(Ui *ui, int width, int height);
