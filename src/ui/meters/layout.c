#include "ui/meters/layout.h"

#include "ui/meters/graph.h"

enum {
    OTHER_LINES = 5, /* The gap, the tabs, the titles, the status line and the function bar. */
    CPUS_IN_COLUMN_MAX = 4,
    /* For the layout `auto`: the columns after the second stand beside the first two if each gets
     * this width, or else below them on a terminal of this size. */
    AUTO_COLUMN_WIDTH = 50,
    STACKING_WIDTH = 100,
    STACKING_HEIGHT = 36,
};

/* A column as it is shown. */
typedef struct {
    Meter meters[HEADER_COLUMNS_MAX * METERS_MAX];
    size_t count;
    int percent;
} MeterStack;

static bool is_wide(Meter meter, size_t cpu_count) {
    return meter.kind == METER_CPUS && cpu_count > CPUS_IN_COLUMN_MAX;
}

static int lines_of(Meter meter, size_t cpu_count, int graph_lines) {
    if (meter.kind == METER_CPUS)
        return (int)cpu_count;
    if (meter.style == METER_LED)
        return graph_lines >= LED_LINES ? LED_LINES : 1;
    return meter.style == METER_GRAPH ? graph_lines : 1;
}

static int stack_lines(const MeterStack *stack, size_t cpu_count, int graph_lines) {
    int lines = 0;
    for (size_t i = 0; i < stack->count; i++)
        lines += lines_of(stack->meters[i], cpu_count, graph_lines);
    return lines;
}

static int tallest_stack(const MeterStack *stacks, size_t cpu_count, int graph_lines) {
    int most = 0;
    for (size_t i = 0; i < HEADER_COLUMNS_MAX; i++) {
        const int lines = stack_lines(&stacks[i], cpu_count, graph_lines);
        most = lines > most ? lines : most;
    }
    return most;
}

size_t layout_column_count(const Settings *settings, int width, int height) {
    int percents[HEADER_COLUMNS_MAX];
    const size_t chosen = header_layout_widths(settings->options[OPTION_HEADER_LAYOUT], percents);
    if (chosen)
        return chosen;
    size_t count = HEADER_COLUMNS_MAX;
    const bool can_stack = width >= STACKING_WIDTH && height >= STACKING_HEIGHT;
    while (count > 2 && (settings->meters[count - 1].count == 0 ||
                         (!can_stack && width < (int)count * AUTO_COLUMN_WIDTH)))
        count--;
    return count;
}

static MeterStack *shorter_of(MeterStack *left, MeterStack *right, size_t cpu_count) {
    const int left_lines = stack_lines(left, cpu_count, GRAPH_LINES_MAX);
    return stack_lines(right, cpu_count, GRAPH_LINES_MAX) < left_lines ? right : left;
}

/* Returns the number of stacks. */
static size_t fill_stacks(const Settings *settings, size_t cpu_count, int width, int height,
                          MeterStack *stacks, HeaderLayout *layout) {
    int percents[HEADER_COLUMNS_MAX];
    const size_t columns = layout_column_count(settings, width, height);
    const bool automatic = !header_layout_widths(settings->options[OPTION_HEADER_LAYOUT], percents);
    const size_t count = automatic && width < (int)columns * AUTO_COLUMN_WIDTH ? 2 : columns;
    for (size_t column = 0; column < columns; column++) {
        stacks[column].percent = automatic ? 100 / (int)count : percents[column];
        for (size_t i = 0; i < settings->meters[column].count; i++) {
            const Meter meter = settings->meters[column].items[i];
            MeterStack *stack = &stacks[column];
            if (column >= count)
                stack = shorter_of(&stacks[0], &stacks[1], cpu_count);
            if (is_wide(meter, cpu_count)) {
                layout->wide = meter;
                layout->wide_lines = 1;
            } else {
                stack->meters[stack->count++] = meter;
            }
        }
    }
    return count;
}

static void place_stack(HeaderLayout *layout, const MeterStack *stack, Rect area, size_t cpu_count,
                        int graph_lines) {
    const bool crowded = stack_lines(stack, cpu_count, graph_lines) > area.height;
    for (size_t i = 0; i < stack->count && area.height > 0; i++) {
        Meter meter = stack->meters[i];
        const int lines =
            meter.kind == METER_CPUS && crowded ? 1 : lines_of(meter, cpu_count, graph_lines);
        if (meter.kind == METER_CPUS && crowded)
            meter.kind = METER_CPU_AVERAGE;
        layout->places[layout->place_count++] = (MeterPlace){meter, rect_take_top(&area, lines)};
    }
}

HeaderLayout layout_header(const Settings *settings, size_t cpu_count, int width, int height) {
    const int room = settings->options[OPTION_SHOW_METERS] ? height / 2 - OTHER_LINES : 0;
    HeaderLayout layout = {.shown = room > 0};
    if (!layout.shown)
        return layout;
    MeterStack stacks[HEADER_COLUMNS_MAX] = {0};
    const size_t count = fill_stacks(settings, cpu_count, width, height, stacks, &layout);
    /* Graphs and large digits shrink before any meter is lost. */
    int graph_lines = GRAPH_LINES_MAX;
    while (graph_lines > 1 &&
           tallest_stack(stacks, cpu_count, graph_lines) > room - layout.wide_lines)
        graph_lines--;
    layout.height =
        clamp(tallest_stack(stacks, cpu_count, graph_lines), 0, room - layout.wide_lines);
    layout.wide_lines = layout.wide_lines ? room - layout.height : 0;
    Rect rest = {0, 0, width, layout.height};
    for (size_t i = 0; i < count; i++) {
        const bool last = i + 1 == count;
        Rect column = rect_take_left(&rest, last ? rest.width : width * stacks[i].percent / 100);
        column.width -= !last && column.width > 0;
        place_stack(&layout, &stacks[i], column, cpu_count, graph_lines);
    }
    return layout;
}
