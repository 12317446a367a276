#include "ui/meters/meters.h"

#include "table/meters/cpu_gauges.h"
#include "ui/meters/graph.h"

#include <assert.h>
#include <math.h>

static GaugeContext gauge_context(const Ui *ui) {
    const CountingSupport *support = engine_counting_support(ui->engine);
    const Selection *selection = &engine_needs(ui->engine)->selection;
    const bool narrowed = selection->pid_count || selection->by_user || selection->command;
    return (GaugeContext){
        .selection = narrowed ? selection : NULL,
        .values = engine_context(ui->engine),
        .counted = engine_needs(ui->engine)->wants.events,
        .scope = support->scope,
        .no_hardware_events = support->obstacle != NULL,
        .kernel_threads = ui_option(ui, OPTION_KERNEL_THREADS),
        .cpus_from_one = ui_option(ui, OPTION_CPUS_FROM_ONE),
        .cpu_frequency = ui_option(ui, OPTION_CPU_FREQUENCY),
        .cpu_ipc = ui_option(ui, OPTION_CPU_IPC),
    };
}

/* A meter's series has its kind as the key. The keys of single CPUs come after those. */
static uint64_t cpu_key(const GaugeContext *context, size_t index) {
    return meter_table_count + (uint64_t)context->values.snapshot->system.cpus.items[index].number;
}

/* Nothing says how much traffic is possible, so a full bar is the most that was seen lately. */
static bool is_bar_of_peak(Meter meter) {
    return meter.kind == METER_NETWORK && meter.style == METER_BAR;
}

/* Bit i is set if the past of meter_table[i] is needed. */
static uint64_t graphed_kinds(const Settings *settings) {
    assert(meter_table_count <= 64);
    uint64_t kinds = 0;
    for (size_t column = 0; column < HEADER_COLUMNS_MAX; column++) {
        const MeterList *meters = &settings->meters[column];
        for (size_t i = 0; i < meters->count; i++)
            if (meters->items[i].style == METER_GRAPH || is_bar_of_peak(meters->items[i]))
                kinds |= UINT64_C(1) << meters->items[i].kind;
    }
    /* The average replaces the single CPUs when there are too few lines. */
    if (kinds >> METER_CPUS & 1)
        kinds |= 1U << METER_CPU_AVERAGE;
    if (kinds >> METER_MEMORY_SWAP & 1)
        kinds |= 1U << METER_MEMORY | 1U << METER_SWAP;
    return kinds;
}

static void measure_graphs(const void *argument, const Context *interval, SeriesWindow *window) {
    const Ui *ui = argument;
    const uint64_t kinds = graphed_kinds(ui->settings);
    GaugeContext context = gauge_context(ui);
    context.values = *interval;
    context.cpu_ipc = context.cpu_frequency = false;
    for (MeterKind kind = 0; kind < meter_table_count; kind++) {
        if (!(kinds >> kind & 1) || !meter_table[kind].fill)
            continue;
        const Gauge gauge = meter_gauge(kind, &context);
        series_put(window, kind, graph_point(&gauge));
    }
    for (size_t i = 0; kinds >> METER_CPUS & 1 && i < interval->snapshot->system.cpus.count; i++) {
        const Gauge gauge = cpu_gauge(i, &context, METER_GRAPH);
        series_put(window, cpu_key(&context, i), graph_point(&gauge));
    }
}

void meters_update_graphs(Ui *ui, int width) {
    const uint64_t kinds = graphed_kinds(ui->settings);
    const SeriesRequest request = {.measure = measure_graphs,
                                   .argument = ui,
                                   .subject = kinds,
                                   .points = 2 * (size_t)width,
                                   .reads_processes = kinds >> METER_COUNTERS & 1};
    if (kinds)
        engine_series(ui->engine, &ui->graphs, &request);
    else
        series_free(&ui->graphs);
}

/* Returns whether all of the text is there. */
static bool draw(Ui *ui, Rect area, const Gauge *gauge, MeterStyle style, uint64_t key) {
    if (style == METER_LED)
        return gauge_draw_led(&ui->canvas, area, gauge);
    if (style == METER_BAR)
        return gauge_draw_bar(canvas_pen(&ui->canvas, area, 0), gauge);
    if (style == METER_TEXT)
        return gauge_draw_text(canvas_pen(&ui->canvas, area, 0), gauge);
    graph_draw(&ui->canvas, area, gauge, series_get(&ui->graphs, key));
    return false;
}

static void scale_to_peak(Gauge *gauge, Series series) {
    const double now = gauge->segments[0].share + gauge->segments[1].share;
    const double top = fmax(fmax(now, GRAPH_RATE_TOP_MIN), graph_peak(series));
    for (size_t i = 0; i < SEGMENTS_MAX; i++)
        gauge->segments[i].share /= top;
}

void meter_draw_cpu(Ui *ui, Rect area, size_t index, MeterStyle style) {
    const GaugeContext context = gauge_context(ui);
    const Gauge gauge = cpu_gauge(index, &context, style);
    draw(ui, area, &gauge, style, cpu_key(&context, index));
}

bool meter_draw(Ui *ui, Rect area, Meter meter) {
    const GaugeContext context = gauge_context(ui);
    if (meter.kind == METER_CPUS) {
        for (size_t i = 0; area.height > 0; i++)
            meter_draw_cpu(ui, rect_take_top(&area, 1), i, meter.style);
        return false;
    }
    if (meter.kind == METER_MEMORY_SWAP) {
        meter_draw(ui, rect_take_left(&area, area.width / 2), (Meter){METER_MEMORY, meter.style});
        rect_take_left(&area, 1);
        return meter_draw(ui, area, (Meter){METER_SWAP, meter.style});
    }
    Gauge gauge = meter_gauge(meter.kind, &context);
    if (is_bar_of_peak(meter))
        scale_to_peak(&gauge, series_get(&ui->graphs, meter.kind));
    return draw(ui, area, &gauge, meter.style, meter.kind) && meter.kind == METER_COUNTERS;
}

uint32_t meter_level(double share, bool unicode) {
    static const char ascii[] = "_.-=+*%#";
    const int level = share > 0 ? 1 + (int)((share < 1 ? share : 1) * 6.999) : 0;
    return unicode ? 0x2581 + (uint32_t)level : (uint32_t)ascii[level];
}

int meter_draw_cpu_strip(Ui *ui, Rect area) {
    enum { FRAME_WIDTH = 6 };
    static const double idle_share = 0.05, hot_share = 0.9;
    const CpuList *cpus = &engine_snapshot(ui->engine)->system.cpus;
    const size_t room = (size_t)clamp(area.width - FRAME_WIDTH, 1, INT32_MAX);
    const size_t each = (cpus->count - 1) / (room * (size_t)area.height) + 1;
    const size_t cells = (cpus->count - 1) / each + 1;
    const size_t lines = (cells - 1) / room + 1;
    const size_t per_line = ((cells - 1) / lines + 1) * each;
    for (size_t first = 0; first < cpus->count; first += per_line) {
        Pen pen = canvas_pen(&ui->canvas, area, (int)(first / per_line));
        pen_format(&pen, LOOK_LABEL, "%3d",
                   cpus->items[first].number + ui_option(ui, OPTION_CPUS_FROM_ONE));
        pen_write(&pen, LOOK_STRONG, "[");
        for (size_t i = first; i < first + per_line && i < cpus->count; i += each) {
            double busiest = 0;
            for (size_t j = i; j < i + each && j < cpus->count; j++)
                busiest = fmax(busiest, cpu_busy_share(&cpus->items[j]));
            const Look look = busiest < idle_share  ? LOOK_DIM
                              : busiest < hot_share ? LOOK_METER_MAIN
                                                    : LOOK_METER_SYSTEM;
            pen_repeat(&pen, look,
                       meter_level(busiest < idle_share ? 0 : busiest, ui->canvas.unicode), 1);
        }
        pen_write(&pen, LOOK_STRONG, "]");
    }
    return (int)lines;
}
