/* The meters of the header's columns, and after those the ones that can be added. */
#include "ui/setup/setup.h"

#include "ui/meters/layout.h"

#include <string.h>

static size_t column_count(const Ui *ui) {
    return layout_column_count(ui->settings, ui->canvas.width, ui->canvas.height);
}

static const char *pane_title(const Ui *ui, size_t pane) {
    static const char *const halves[] = {"Left", "Right"};
    static const char *const places[HEADER_COLUMNS_MAX] = {"First", "Second", "Third", "Fourth"};
    const size_t columns = column_count(ui);
    if (pane >= columns)
        return pane == columns ? "Available" : NULL;
    return columns == 2 ? halves[pane] : places[pane];
}

static size_t count_meters(Ui *ui, Setup *setup, size_t pane) {
    (void)setup;
    return pane >= column_count(ui) ? meter_table_count : ui->settings->meters[pane].count;
}

static SetupItem meter_item(Ui *ui, Setup *setup, size_t pane, size_t index) {
    (void)setup;
    if (pane >= column_count(ui))
        return (SetupItem){.name = meter_table[index].title,
                           .hint = "F5 adds it on the left, F6 on the right."};
    const Meter *meter = &ui->settings->meters[pane].items[index];
    return (SetupItem){.name = meter_table[meter->kind].title,
                       .status = meter_style_names[meter->style],
                       .status_look = LOOK_LABEL,
                       .hint = "Space changes its style. F5 and F6 move it left and right."};
}

static bool add_meter(Ui *ui, size_t column, Meter meter) {
    MeterList *meters = &ui->settings->meters[column];
    if (meters->count == METERS_MAX) {
        ui_say(ui, LOOK_WARNING, "A column holds at most %d meters.", METERS_MAX);
        return false;
    }
    meters->items[meters->count++] = meter;
    return true;
}

static void next_style(Meter *meter) {
    do
        meter->style = (meter->style + 1) % METER_STYLE_COUNT;
    while (!meter_has_style(meter->kind, meter->style));
}

static void next_layout(Ui *ui, Setup *setup) {
    int32_t *layout = &ui->settings->options[OPTION_HEADER_LAYOUT];
    const bool was_available = setup->pane >= column_count(ui);
    *layout = (*layout + 1) % HEADER_LAYOUT_COUNT;
    if (was_available || setup->pane >= column_count(ui))
        setup->pane = column_count(ui);
    ui_say(ui, LOOK_PLAIN, "Layout: %s", header_layout_names[*layout]);
}

static void edit_column(Ui *ui, Setup *setup, Input input) {
    size_t *cursor = setup_cursor(setup);
    MeterList *meters = &ui->settings->meters[setup->pane];
    Meter *meter = &meters->items[*cursor];
    const Meter chosen = *meter;
    const int step = setup_move_step(setup, input, meters->count);
    const bool goes_left = input.code == INPUT_F(5) && setup->pane > 0;
    const bool goes_right = input.code == INPUT_F(6) && setup->pane + 1 < column_count(ui);
    if (input.code == ' ') {
        next_style(meter);
    } else if (step) {
        *meter = meter[step];
        meter[step] = chosen;
        *cursor = (size_t)(meter + step - meters->items);
    } else if (setup_removes(input) || (goes_left && add_meter(ui, setup->pane - 1, chosen)) ||
               (goes_right && add_meter(ui, setup->pane + 1, chosen))) {
        memmove(meter, meter + 1, (--meters->count - *cursor) * sizeof *meter);
    }
}

static void meter_input(Ui *ui, Setup *setup, Input input) {
    const MeterKind kind = (MeterKind)*setup_cursor(setup);
    if (input.code == INPUT_F(4))
        next_layout(ui, setup);
    else if (setup->pane < column_count(ui) && count_meters(ui, setup, setup->pane) > 0)
        edit_column(ui, setup, input);
    else if (setup->pane >= column_count(ui) &&
             (input.code == INPUT_F(5) || input.code == INPUT_F(6) || input.code == ' '))
        add_meter(ui, input.code == INPUT_F(6) ? column_count(ui) - 1 : 0,
                  (Meter){kind, meter_table[kind].initial_style});
}

const SetupPage setup_meters_page = {
    .name = "Meters",
    .title = pane_title,
    .name_width = 19,
    .status_width = 5,
    .bar =
        SETUP_BAR({"Space", "Style", ' '}, {"F4", "Layout", INPUT_F(4)}, {"F5", "Left", INPUT_F(5)},
                  {"F6", "Right", INPUT_F(6)}, {"F7", "MoveUp", INPUT_F(7)},
                  {"F8", "MoveDn", INPUT_F(8)}, {"F9", "Remove", INPUT_F(9)}),
    .count = count_meters,
    .item = meter_item,
    .input = meter_input,
    .input_when_empty = true,
    .ordered_panes = HEADER_COLUMNS_MAX,
};
