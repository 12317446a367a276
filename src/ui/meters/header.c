#include "ui/meters/header.h"

#include "ui/meters/coverage.h"
#include "ui/meters/layout.h"
#include "ui/meters/meters.h"

enum {
    CPU_BAR_WIDTH_MIN = 16,
    CPU_BAR_LINES = 4, /* More are taken only if the bars would otherwise be too narrow. */
};

static int divide_up(int amount, int divisor) {
    return (amount + divisor - 1) / divisor;
}

static void draw_wide(Ui *ui, const Meter *meter, Rect *area, int lines) {
    const CpuList *cpus = &engine_snapshot(ui->engine)->system.cpus;
    const int count = (int)cpus->count;
    const int columns_max = area->width / CPU_BAR_WIDTH_MIN;
    if (lines <= 0)
        return;
    if (count > columns_max * lines) {
        rect_take_top(area,
                      meter_draw_cpu_strip(ui, (Rect){area->x, area->y, area->width - 1, lines}));
        return;
    }
    const int columns =
        clamp(divide_up(count, 2 * clamp(lines, 1, CPU_BAR_LINES)) * 2, 1, columns_max);
    const Rect block = rect_take_top(area, divide_up(count, columns));
    const int width = block.width / columns;
    for (int i = 0; i < count; i++) {
        const Rect line = {block.x + i / block.height * width, block.y + i % block.height,
                           width - 1, 1};
        meter_draw_cpu(ui, line, (size_t)i, meter->style);
    }
}

static HeaderLayout lay_out(const Ui *ui, int width, int height) {
    return layout_header(ui->settings, engine_snapshot(ui->engine)->system.cpus.count, width,
                         height);
}

static Facets meter_facets(const Ui *ui, MeterKind kind) {
    const bool shows_cpus = kind == METER_CPUS || kind == METER_CPU_AVERAGE;
    return meter_table[kind].facets |
           (shows_cpus && ui_option(ui, OPTION_CPU_FREQUENCY) ? FACET_FREQUENCY : 0);
}

void header_ask(Ui *ui, int width, int height) {
    const HeaderLayout layout = lay_out(ui, width, height);
    Facets facets = layout.wide_lines ? meter_facets(ui, layout.wide.kind) : 0;
    for (size_t i = 0; i < layout.place_count; i++)
        facets |= meter_facets(ui, layout.places[i].meter.kind);
    engine_want_facets(ui->engine, facets);
    meters_update_graphs(ui, width);
}

bool header_draw(Ui *ui, Rect *area) {
    const HeaderLayout layout = lay_out(ui, ui->canvas.width, ui->canvas.height);
    ui->header_shown = layout.shown;
    if (!layout.shown)
        return false;
    draw_wide(ui, &layout.wide, area, layout.wide_lines);
    const int top = rect_take_top(area, layout.height).y;
    bool shows_scope = false;
    for (size_t i = 0; i < layout.place_count; i++) {
        Rect place = layout.places[i].area;
        place.y += top;
        shows_scope = meter_draw(ui, place, layout.places[i].meter) || shows_scope;
    }
    coverage_draw_line(ui, canvas_pen(&ui->canvas, rect_take_top(area, 1), 0));
    return shows_scope;
}
