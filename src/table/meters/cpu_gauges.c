#include "table/meters/cpu_gauges.h"

#include "table/format.h"

#include <string.h>

double cpu_busy_share(const Cpu *cpu) {
    double busy = 0;
    for (size_t kind = 0; kind < TIME_IDLE; kind++)
        busy += cpu->shares[kind];
    return busy;
}

static void append(char text[GAUGE_TEXT_MAX], const char *label, const char *value,
                   const char *unit) {
    const size_t length = strlen(text);
    snprintf(text + length, GAUGE_TEXT_MAX - length, "  %s%s%s", label, value, unit);
}

static void append_share_if_any(char text[GAUGE_TEXT_MAX], const char *label, double share) {
    char percent[16];
    snprintf(percent, sizeof percent, "%.0f", 100 * share);
    if (share >= 0.005)
        append(text, label, percent, "");
}

static void fill_cpu(const Cpu *cpu, Value hertz, const GaugeContext *context, Gauge *gauge) {
    static const GaugeColor colors[SEGMENTS_MAX] = {GAUGE_LOW, GAUGE_MAIN, GAUGE_SYSTEM,
                                                    GAUGE_INTERRUPT, GAUGE_STEAL};
    for (size_t kind = 0; kind < SEGMENTS_MAX; kind++)
        gauge->segments[kind] = (GaugeSegment){cpu->shares[kind], colors[kind]};
    const double busy = cpu_busy_share(cpu);
    if (busy + cpu->shares[TIME_IDLE] == 0)
        return;
    gauge->iowait = cpu->iowait_share;
    gauge_add_curve(gauge, (Value){busy, 0});
    GAUGE_PRINT(gauge->brief, "%.1f%%", 100 * busy);
    GAUGE_PRINT(gauge->text, "%5.1f%%  user %.0f  system %.0f", 100 * busy,
                100 * (cpu->shares[TIME_USER] + cpu->shares[TIME_NICE]),
                100 * cpu->shares[TIME_SYSTEM]);
    append_share_if_any(gauge->text, "iowait ", cpu->iowait_share);
    append_share_if_any(gauge->text, "steal ", cpu->shares[TIME_STEAL]);
    if (!context->cpu_frequency)
        return;
    const Formatted speed =
        format_value((Value){hertz.number / 1e9, hertz.notes}, FORMAT_RATIO, STYLE_SHORT);
    append(gauge->brief, "", speed.text, value_missing(hertz) ? "" : "GHz");
    append(gauge->text, "", speed.text, value_missing(hertz) ? "" : "GHz");
}

void gauge_cpu_average(const MeterClass *meter, const GaugeContext *context, Gauge *gauge) {
    const System *system = &context->values.snapshot->system;
    fill_cpu(&system->all_cpus, machine_figure(&system->machine, meter->figure), context, gauge);
    /* In a container with a quota, the whole bar is that quota. */
    const Value quota = machine_figure(&system->machine, FIGURE_CONTAINER_CPU_LIMIT);
    const Value used = value_divide(machine_figure(&system->machine, FIGURE_CONTAINER_CPU), quota);
    if (value_missing(used) || quota.number >= (double)system->cpus.count)
        return;
    *gauge = (Gauge){.label = "CPU",
                     .long_label = gauge->long_label,
                     .segments = {{used.number < 1 ? used.number : 1, GAUGE_MAIN}}};
    gauge_add_curve(gauge, (Value){gauge->segments[0].share, used.notes});
    GAUGE_PRINT(gauge->text, "%.1f%% of %.3g CPUs", 100 * used.number, quota.number);
}

static void add_ipc(const Cpu *cpu, Context values, Gauge *gauge) {
    values.mode = COUNTS_DELTA;
    const TaskList *processors = &values.snapshot->processors;
    for (size_t i = 0; i < processors->count; i++) {
        const Row row = {.task = processors->items[i]};
        if (row.task->processor != cpu->number)
            continue;
        const Formatted ipc = format_value(
            row_cell(&row, column_find_builtin("IPC"), &values).value, FORMAT_RATIO, STYLE_SHORT);
        const Gauge before = *gauge;
        GAUGE_PRINT(gauge->brief, "IPC %.9s %6.32s", ipc.text, before.brief);
        append(gauge->text, "IPC ", ipc.text, "");
    }
}

Gauge cpu_gauge(size_t index, const GaugeContext *context, MeterStyle style) {
    const System *system = &context->values.snapshot->system;
    const Cpu *cpu = &system->cpus.items[index];
    Gauge gauge = {0};
    snprintf(gauge.label, sizeof gauge.label, style == METER_TEXT ? "%2d:" : "%d",
             cpu->number + context->cpus_from_one);
    fill_cpu(cpu, machine_frequency(&system->machine, index), context, &gauge);
    if (context->cpu_ipc)
        add_ipc(cpu, context->values, &gauge);
    return gauge;
}

/* The column's value for all the processes together, or `if_none`. Frees the list. */
static Value sum_over(TaskList *processes, const Column *column, const Context *values,
                      Value if_none) {
    const Row row = {.members = processes->items, .member_count = (uint32_t)processes->count};
    const Value sum = row.member_count ? row_cell(&row, column, values).value : if_none;
    task_list_free(processes);
    return sum;
}

/* Blank unless a column counts the events. The meter asks for no counters itself, because removing
 * the last counter column must close them all. */
static Value machine_ratio(const GaugeContext *context, const char *name) {
    const Column *column = column_find_builtin(name);
    Wants wants = {0};
    column_add_wants(column, &wants);
    if (!(wants.events & context->counted))
        return (Value){.notes = NOTE_BLANK};
    const TaskList *all = &context->values.snapshot->processes;
    TaskList counted = {0};
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i]->usage.counted & wants.events &&
            (all->items[i]->ran || context->values.mode == COUNTS_TOTAL || counted.count == 0))
            task_list_add(&counted, all->items[i]);
    return sum_over(&counted, column, &context->values, (Value){.notes = NOTE_PENDING});
}

static void gauge_faults(const GaugeContext *context, Gauge *gauge) {
    Context values = context->values;
    values.mode = COUNTS_RATE;
    const TaskList *all = &values.snapshot->processes;
    TaskList ran = {0};
    Notes gaps = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (context->selection && !selection_covers(context->selection, all->items[i]))
            continue;
        if (all->items[i]->ran)
            task_list_add(&ran, all->items[i]);
        gaps |= all->items[i]->lost_children ? NOTE_PARTIAL : 0;
    }
    Value faults = sum_over(&ran, column_find_builtin("PAGE_FAULTS"), &values,
                            (Value){0, values.snapshot->refreshes > 1 ? 0 : NOTE_PENDING});
    faults.notes = notes_merge(faults.notes, gaps);
    snprintf(gauge->label, sizeof gauge->label, "Flt");
    gauge->long_label =
        context->selection || values.snapshot->selective ? "Watched faults: " : "Page faults: ";
    GAUGE_PRINT(gauge->text, "%.9s%s  (%s)", format_value(faults, FORMAT_COUNT, STYLE_SHORT).text,
                value_missing(faults) ? "" : "/s", scope_name(context->scope));
}

void gauge_counters(const MeterClass *meter, const GaugeContext *context, Gauge *gauge) {
    static const double full_bar_ipc = 4;
    if (context->no_hardware_events) {
        gauge_faults(context, gauge);
        return;
    }
    const Value ipc = machine_ratio(context, "IPC");
    const Value misses = machine_ratio(context, "L1D_READ_MISS_PERCENT");
    gauge->segments[0] = (GaugeSegment){ipc.number / full_bar_ipc, meter->color};
    gauge->scale = SCALE_NUMBER;
    gauge_add_curve(gauge, ipc);
    GAUGE_PRINT(gauge->text, "%.9s  L1D miss %.9s%s  (%s)",
                ipc.notes & NOTE_BLANK ? "off" : format_value(ipc, FORMAT_RATIO, STYLE_SHORT).text,
                misses.notes & NOTE_BLANK ? "off"
                                          : format_value(misses, FORMAT_PERCENT, STYLE_SHORT).text,
                value_missing(misses) ? "" : "%", scope_name(context->scope));
}
