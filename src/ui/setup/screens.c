/* Adding, renaming, ordering and deleting screens. */
#include "ui/setup/setup.h"
#include "ui/widgets/prompt.h"

static size_t count_screens(Ui *ui, Setup *setup, size_t pane) {
    (void)setup;
    (void)pane;
    size_t offered = 0;
    while (settings_offered_screen(ui->settings, offered))
        offered++;
    return ui->settings->screen_count + offered;
}

static SetupItem screen_item(Ui *ui, Setup *setup, size_t pane, size_t index) {
    (void)pane;
    if (index >= ui->settings->screen_count)
        return (SetupItem){
            .name = settings_offered_screen(ui->settings, index - ui->settings->screen_count),
            .status = "absent",
            .status_look = LOOK_DIM,
            .text = "Built in, and not among your screens. Enter adds it."};
    const Screen *screen = &ui->settings->screens[index];
    buffer_truncate(&setup->text, 0);
    for (size_t i = 0; i < screen->columns.count; i++)
        buffer_format(&setup->text, "%s ", screen->columns.items[i]);
    return (SetupItem){
        .name = screen->name,
        .status = index == ui->screen ? "current" : "",
        .status_look = LOOK_THREAD,
        .text = setup->text.data,
        .hint = screen->transient
                    ? "Made by --columns, and not saved."
                    : "The pages Counters, Columns and Events change the current screen."};
}

/* A new screen starts as a copy of the current one. */
static void react_to_new_name(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    Error error;
    if (event != PROMPT_DONE)
        return;
    Screen *screen = settings_add_screen(ui->settings, buffer_text(&ui->prompt.text), &error);
    if (!screen) {
        ui_say(ui, LOOK_BAD, "%s", error.message);
        return;
    }
    const Plan *plan = engine_plan(ui->engine);
    for (size_t i = 0; i < plan->columns.count && i < COLUMNS_MAX; i++)
        if (string_list_find(ui->extras, plan->columns.items[i]->name) == ui->extras->count)
            string_list_add(&screen->columns, plan->columns.items[i]->name);
    *setup_cursor((Setup *)ui->view) = ui->screen = (size_t)(screen - ui->settings->screens);
    ui_apply(ui);
}

static void react_to_rename(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    Error error;
    if (event == PROMPT_DONE &&
        !settings_rename_screen(ui->settings, *setup_cursor((Setup *)ui->view),
                                buffer_text(&ui->prompt.text), &error))
        ui_say(ui, LOOK_BAD, "%s", error.message);
}

static void remove_screen(Ui *ui, size_t index) {
    size_t others = 0;
    for (size_t i = 0; i < ui->settings->screen_count; i++)
        others += i != index && !ui->settings->screens[i].transient;
    if (others == 0) {
        ui_say(ui, LOOK_WARNING, "The last screen cannot be removed.");
        return;
    }
    settings_remove_screen(ui->settings, index);
    if (ui->screen > index || ui->screen == ui->settings->screen_count)
        ui->screen--;
}

static void take_offer(Ui *ui, size_t offer) {
    Error error;
    if (settings_add_offered_screen(ui->settings, settings_offered_screen(ui->settings, offer),
                                    &error))
        ui->screen = ui->settings->screen_count - 1;
    else
        ui_say(ui, LOOK_BAD, "%s", error.message);
    ui_apply(ui);
}

static void screen_input(Ui *ui, Setup *setup, Input input) {
    size_t *cursor = setup_cursor(setup);
    if (*cursor >= ui->settings->screen_count && input.code != INPUT_F(5) && input.code != 'n') {
        if (input.code == ' ')
            take_offer(ui, *cursor - ui->settings->screen_count);
        return;
    }
    const int step = setup_move_step(setup, input, ui->settings->screen_count);
    if (input.code == ' ') {
        ui->screen = *cursor;
    } else if (input.code == INPUT_F(5) || input.code == 'n') {
        prompt_open(ui, "Name", "", prompt_plain_bar, react_to_new_name);
    } else if (input.code == INPUT_F(2) || input.code == 'r') {
        prompt_open(ui, "Name", ui->settings->screens[*cursor].name, prompt_plain_bar,
                    react_to_rename);
    } else if (setup_removes(input)) {
        remove_screen(ui, *cursor);
    } else if (step) {
        const size_t other = step < 0 ? *cursor - 1 : *cursor + 1;
        settings_move_screen(ui->settings, *cursor, other);
        ui->screen = ui->screen == *cursor ? other : ui->screen == other ? *cursor : ui->screen;
        *cursor = other;
    }
    ui_apply(ui);
}

const SetupPage setup_screens_page = {
    .name = "Screens",
    .titles = {"Screens"},
    .name_width = 16,
    .status_width = 7,
    .bar = SETUP_BAR({"Enter", "Use", INPUT_ENTER}, {"F2", "Rename", INPUT_F(2)},
                     {"F5", "New", INPUT_F(5)}, {"F7", "MoveUp", INPUT_F(7)},
                     {"F8", "MoveDn", INPUT_F(8)}, {"F9", "Remove", INPUT_F(9)}),
    .count = count_screens,
    .item = screen_item,
    .input = screen_input,
};
