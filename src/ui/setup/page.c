/* What the pages share. */
#include "ui/setup/setup.h"

size_t *setup_cursor(Setup *setup) {
    return &setup->lists[setup->pane].cursor;
}

int setup_move_step(Setup *setup, Input input, size_t count) {
    const size_t cursor = *setup_cursor(setup);
    if (input.code == INPUT_F(7) || input.code == '[' || input.code == '-')
        return cursor > 0 && cursor < count ? -1 : 0;
    return (input.code == INPUT_F(8) || input.code == ']' || input.code == '+') &&
           cursor + 1 < count;
}

bool setup_removes(Input input) {
    return input.code == INPUT_F(9) || input.code == INPUT_DELETE;
}

void setup_set_status(SetupItem *item, Notes notes) {
    item->status = notes ? notes_first(notes)->name : "works";
    item->status_look = notes & NOTES_MISSING ? LOOK_DIM : notes ? LOOK_WARNING : LOOK_THREAD;
}
