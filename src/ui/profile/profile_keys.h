#pragma once

#include "ui/ui.h"

/* The `input` of the profile view. What is not for the whole view goes to the shown pane. */
void profile_keys_take(Ui *ui, View *base, Input input);
