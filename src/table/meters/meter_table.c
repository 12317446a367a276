#include "table/meters/meter_table.h"

#include "table/format.h"
#include "table/meters/cpu_gauges.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

/* Defines a MeterClass's `fill`. Few of them need all three arguments. */
#define GAUGE_FUNCTION(name)                                                                       \
    static void name(const MeterClass *meter __attribute__((unused)), const GaugeContext *context, \
                     Gauge *gauge)

typedef struct {
    char text[24];
} Quantity;

static Quantity quantity(Value value, Format format, const char *unit) {
    Quantity out;
    snprintf(out.text, sizeof out.text, "%.12s%.8s", format_value(value, format, STYLE_SHORT).text,
             value_missing(value) ? "" : unit);
    return out;
}

static Quantity size(Value bytes) {
    return quantity(bytes, FORMAT_BYTES, bytes.number == 0 ? "K" : "");
}

static Quantity rate(Value bytes) {
    return quantity(bytes, FORMAT_BYTES, bytes.number == 0 ? "B/s" : "/s");
}

static Quantity percent(Value share) {
    return quantity((Value){100 * share.number, share.notes}, FORMAT_PERCENT, "%");
}

static Quantity gigahertz(Value hertz) {
    return quantity((Value){hertz.number / 1e9, hertz.notes}, FORMAT_RATIO, "GHz");
}

static Value exact(uint64_t number) {
    return (Value){(double)number, 0};
}

static const System *system_of(const GaugeContext *context) {
    return &context->values.snapshot->system;
}

static Value figure(const GaugeContext *context, FigureId id) {
    return machine_figure(&system_of(context)->machine, id);
}

/* Returns whether the value is missing, and if so makes the gauge say why. */
static bool show_if_missing(Gauge *gauge, Value value) {
    if (value_missing(value))
        GAUGE_PRINT(gauge->text, "-1 (%s)", notes_first(value.notes)->name);
    return value_missing(value);
}

/* The bar and the graph both show `share`. */
static void show_share(Gauge *gauge, Value share, GaugeColor color) {
    gauge->segments[0] = (GaugeSegment){share.number, color};
    gauge_add_curve(gauge, share);
}

/* The graph shows `number`, and the bar `share`. */
static void show_number(Gauge *gauge, Value number, double share, GaugeColor color) {
    gauge->segments[0] = (GaugeSegment){share, color};
    gauge->scale = SCALE_NUMBER;
    gauge_add_curve(gauge, number);
}

static void add_rate_curve(Gauge *gauge, const char *name, Value bytes) {
    gauge->scale = SCALE_BYTE_RATE;
    GAUGE_PRINT(gauge_add_curve(gauge, bytes), "%s %s", name, rate(bytes).text);
}

/* Returns false if `used` is missing. */
static bool show_used_bytes(Gauge *gauge, Value used, Value total, GaugeColor color) {
    if (show_if_missing(gauge, used))
        return false;
    show_share(gauge, value_divide(used, total), color);
    GAUGE_PRINT(gauge->brief, "%s/%s", size(used).text, size(total).text);
    GAUGE_PRINT(gauge->text, "%s of %s", size(used).text, size(total).text);
    return true;
}

/* The meter's figure is the bytes in use, and the next figure their limit. With a `word`, the text
 * ends with that word and the figure after those. */
GAUGE_FUNCTION(gauge_used_bytes) {
    const Value used = figure(context, meter->figure);
    const Value total = figure(context, (FigureId)(meter->figure + 1));
    if (show_used_bytes(gauge, used, total, meter->color) && meter->word)
        GAUGE_PRINT(gauge->text, "%s of %s, %s %s", size(used).text, size(total).text, meter->word,
                    size(figure(context, (FigureId)(meter->figure + 2))).text);
}

/* The meter's figure is a count of things in use, and the next figure their limit. */
GAUGE_FUNCTION(gauge_used_count) {
    static const double no_limit = 1e12; /* systemd sets limits to the largest number there is. */
    const Value used = figure(context, meter->figure);
    const Value limit = figure(context, (FigureId)(meter->figure + 1));
    if (show_if_missing(gauge, used))
        return;
    show_number(gauge, used, share_of(used.number, limit.number), meter->color);
    if (limit.number < no_limit)
        GAUGE_PRINT(gauge->text, "%.0f of %.0f", used.number, limit.number);
    else
        GAUGE_PRINT(gauge->text, "%.0f, no limit", used.number);
}

/* In a container whose limit is below the machine's memory, that limit and what counts against it.
 */
static Memory usable_memory(const GaugeContext *context, bool *limited) {
    const Memory machine = system_memory(system_of(context));
    const Value limit = figure(context, FIGURE_CONTAINER_MEMORY_LIMIT);
    *limited = !value_missing(limit) && limit.number > 0 && limit.number < (double)machine.total;
    if (!*limited)
        return machine;
    const uint64_t held = (uint64_t)fmax(figure(context, FIGURE_CONTAINER_HELD).number, 0);
    const uint64_t charged = (uint64_t)fmax(figure(context, FIGURE_CONTAINER_MEMORY).number, 0);
    return (Memory){
        .total = (uint64_t)limit.number, .used = held, .cache = count_gain(held, charged)};
}

GAUGE_FUNCTION(gauge_memory) {
    bool limited;
    const Memory memory = usable_memory(context, &limited);
    const Value used = exact(memory.used), total = exact(memory.total);
    show_used_bytes(gauge, used, total, GAUGE_MAIN);
    gauge->segments[1] = (GaugeSegment){share_of((double)memory.buffers, total.number), GAUGE_LOW};
    gauge->segments[2] = (GaugeSegment){share_of((double)memory.cache, total.number), GAUGE_CACHE};
    GAUGE_PRINT(gauge->text, "%s of %s%s, %s cache", size(used).text, size(total).text,
                limited ? " limit" : "", size(exact(memory.buffers + memory.cache)).text);
    if (limited)
        GAUGE_PRINT(gauge->brief, "%s/%s limit", size(used).text, size(total).text);
}

GAUGE_FUNCTION(gauge_swap) {
    const Memory *memory = &system_of(context)->memory;
    show_used_bytes(gauge, exact(memory->swap_used), exact(memory->swap_total), GAUGE_SYSTEM);
}

/* The bar is the part of the swap space that zswap has kept from being written. */
GAUGE_FUNCTION(gauge_zswap) {
    const Value stored = figure(context, FIGURE_ZSWAP_STORED);
    if (show_used_bytes(gauge, stored, exact(system_of(context)->memory.swap_total), GAUGE_CACHE))
        GAUGE_PRINT(gauge->text, "%s, packed in %s", size(stored).text,
                    size(figure(context, FIGURE_ZSWAP_USED)).text);
}

GAUGE_FUNCTION(gauge_tasks) {
    const Snapshot *snapshot = context->values.snapshot;
    const uint32_t running = snapshot->system.running;
    int64_t processes = 0, threads = 0;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = snapshot->processes.items[i];
        if (process->ended || (process->kernel && !context->kernel_threads))
            continue;
        processes++;
        threads += process->thread_count;
    }
    show_number(gauge, exact(running), share_of(running, (double)threads), GAUGE_MAIN);
    GAUGE_PRINT(gauge->brief, "%" PRIu32 "/%" PRId64, running, threads);
    GAUGE_PRINT(gauge->text, "%" PRId64 "%s, %" PRId64 " threads; %" PRIu32 " running", processes,
                snapshot->selective ? " watched" : "", threads, running);
}

GAUGE_FUNCTION(gauge_load) {
    const double *load = system_of(context)->load;
    const double share = share_of(load[0], (double)system_of(context)->cpus.count);
    show_number(gauge, (Value){load[0], 0}, share, share > 1 ? GAUGE_SYSTEM : GAUGE_MAIN);
    GAUGE_PRINT(gauge->text, "%.2f %.2f %.2f", load[0], load[1], load[2]);
    /* The load is the machine's, so a container's own use of its quota stands beside it. */
    const Value quota = figure(context, FIGURE_CONTAINER_CPU_LIMIT);
    if (!value_missing(quota))
        GAUGE_PRINT(gauge->text, "%.2f %.2f %.2f; %s of %.3g CPUs", load[0], load[1], load[2],
                    quantity(figure(context, FIGURE_CONTAINER_CPU), FORMAT_RATIO, "").text,
                    quota.number);
}

GAUGE_FUNCTION(gauge_uptime) {
    const int64_t seconds = (int64_t)system_of(context)->uptime;
    const int64_t days = seconds / 86400;
    char prefix[32] = "";
    if (days)
        snprintf(prefix, sizeof prefix, "%" PRId64 " day%s, ", days, days > 1 ? "s" : "");
    GAUGE_PRINT(gauge->text, "%s%02d:%02d:%02d", prefix, (int)(seconds / 3600 % 24),
                (int)(seconds / 60 % 60), (int)(seconds % 60));
}

GAUGE_FUNCTION(gauge_disk) {
    const Value read = figure(context, FIGURE_DISK_READ);
    const Value written = figure(context, FIGURE_DISK_WRITTEN);
    const Value busy = figure(context, FIGURE_DISK_BUSY);
    if (show_if_missing(gauge, read))
        return;
    add_rate_curve(gauge, "read", read);
    add_rate_curve(gauge, "write", written);
    gauge->segments[0] = (GaugeSegment){busy.number, GAUGE_MAIN};
    GAUGE_PRINT(gauge->brief, "r %s  w %s  %s", rate(read).text, rate(written).text,
                percent(busy).text);
    GAUGE_PRINT(gauge->text, "read %s  write %s  busy %s", rate(read).text, rate(written).text,
                percent(busy).text);
}

/* The segments are in bytes per second. The header divides them by their recent peak. */
GAUGE_FUNCTION(gauge_network) {
    const Value in = figure(context, FIGURE_NETWORK_IN);
    const Value out = figure(context, FIGURE_NETWORK_OUT);
    if (show_if_missing(gauge, in))
        return;
    add_rate_curve(gauge, "in", in);
    add_rate_curve(gauge, "out", out);
    gauge->segments[0] = (GaugeSegment){in.number, GAUGE_STEAL};
    gauge->segments[1] = (GaugeSegment){out.number, GAUGE_INTERRUPT};
    GAUGE_PRINT(gauge->brief, "in %s  out %s", rate(in).text, rate(out).text);
    GAUGE_PRINT(gauge->text, "in %s  out %s  packets %s/%s", rate(in).text, rate(out).text,
                quantity(figure(context, FIGURE_PACKETS_IN), FORMAT_COUNT, "").text,
                quantity(figure(context, FIGURE_PACKETS_OUT), FORMAT_COUNT, "").text);
    static const double busy_loopback = 1 << 20;
    const Value loopback = figure(context, FIGURE_LOOPBACK);
    if (value_missing(loopback) || loopback.number < busy_loopback)
        return;
    GAUGE_PRINT(gauge->brief, "in %s  out %s  lo %s", rate(in).text, rate(out).text,
                rate(loopback).text);
    memcpy(gauge->text, gauge->brief, sizeof gauge->text);
}

static GaugeColor stall_color(Value share) {
    static const double notable = 0.1, severe = 0.4;
    if (share.number >= severe)
        return GAUGE_SYSTEM;
    return share.number >= notable ? GAUGE_CACHE : GAUGE_MAIN;
}

/* The bar and the graph show the worst of the three. */
GAUGE_FUNCTION(gauge_pressure) {
    const Value shares[] = {figure(context, FIGURE_STALL_CPU), figure(context, FIGURE_STALL_IO),
                            figure(context, FIGURE_STALL_MEMORY)};
    Value worst = shares[0];
    for (size_t i = 1; i < LENGTH(shares); i++)
        if (!value_missing(shares[i]) && (value_missing(worst) || shares[i].number > worst.number))
            worst = shares[i];
    if (show_if_missing(gauge, worst))
        return;
    show_share(gauge, worst, stall_color(worst));
    GAUGE_PRINT(gauge->text, "cpu %s  io %s  mem %s", percent(shares[0]).text,
                percent(shares[1]).text, percent(shares[2]).text);
}

/* The meter's figure is the first of three averages. */
GAUGE_FUNCTION(gauge_stall) {
    const Value latest = figure(context, meter->figure);
    if (show_if_missing(gauge, latest))
        return;
    show_share(gauge, latest, stall_color(latest));
    GAUGE_PRINT(gauge->brief, "%s %s", meter->word, percent(latest).text);
    GAUGE_PRINT(gauge->text, "%s %s %s", percent(latest).text,
                percent(figure(context, (FigureId)(meter->figure + 1))).text,
                percent(figure(context, (FigureId)(meter->figure + 2))).text);
}

GAUGE_FUNCTION(gauge_frequency) {
    const Value mean = figure(context, FIGURE_FREQUENCY_MEAN);
    const Value limit = figure(context, FIGURE_FREQUENCY_LIMIT);
    const Quantity lowest = gigahertz(figure(context, FIGURE_FREQUENCY_LOWEST));
    const Quantity highest = gigahertz(figure(context, FIGURE_FREQUENCY_HIGHEST));
    if (show_if_missing(gauge, mean))
        return;
    show_number(gauge, (Value){mean.number / 1e9, mean.notes},
                value_missing(limit) ? 0 : share_of(mean.number, limit.number), GAUGE_MAIN);
    GAUGE_PRINT(gauge->brief, "%s", gigahertz(mean).text);
    if (strcmp(lowest.text, highest.text) == 0)
        GAUGE_PRINT(gauge->text, "%s", gigahertz(mean).text);
    else
        GAUGE_PRINT(gauge->text, "%s  low %s  high %s", gigahertz(mean).text, lowest.text,
                    highest.text);
}

GAUGE_FUNCTION(gauge_battery) {
    static const double low = 0.15;
    const Value charge = figure(context, FIGURE_BATTERY_CHARGE);
    const double flow = figure(context, FIGURE_BATTERY_FLOW).number;
    if (show_if_missing(gauge, charge))
        return;
    show_number(gauge, (Value){100 * charge.number, charge.notes}, charge.number,
                charge.number < low ? GAUGE_SYSTEM : GAUGE_MAIN);
    const char *direction = flow > 0 ? " charging" : " discharging";
    GAUGE_PRINT(gauge->text, "%s%s", percent(charge).text, flow != 0 ? direction : "");
}

GAUGE_FUNCTION(gauge_clock) {
    GAUGE_PRINT(gauge->text, "%s", format_time_of_day(context->values.snapshot->timestamp).text);
}

/* The meter's word is a format for strftime(). */
GAUGE_FUNCTION(gauge_date) {
    const time_t seconds = (time_t)context->values.snapshot->timestamp;
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    strftime(gauge->text, GAUGE_TEXT_MAX, meter->word, &parts);
}

static void show_name(Gauge *gauge, const MachineFigures *machine, const char *name) {
    const Notes missing = machine_lacks(machine, FACET_NAMES);
    if (!show_if_missing(gauge, (Value){.notes = missing || *name ? missing : NOTE_UNSUPPORTED}))
        GAUGE_PRINT(gauge->text, "%s", name);
}

GAUGE_FUNCTION(gauge_hostname) {
    show_name(gauge, &system_of(context)->machine, system_of(context)->machine.host);
}

GAUGE_FUNCTION(gauge_kernel) {
    show_name(gauge, &system_of(context)->machine, system_of(context)->machine.kernel);
}

enum { NO_CHART = 1 << METER_BAR | 1 << METER_GRAPH, ONLY_TEXT = NO_CHART | 1 << METER_LED };

/* clang-format off */
const MeterClass meter_table[] = {
    [METER_CPUS] = {"cpus", "Each CPU", "Avg", "CPU: ", .initial_style = METER_BAR,
     .lacking_styles = 1 << METER_LED, .htop_names = "AllCPUs LeftCPUs RightCPUs CPU("},
    [METER_CPU_AVERAGE] = {"cpu_average", "CPU average", "Avg", "CPU: ", gauge_cpu_average, FACET_CONTAINER,
     .figure = FIGURE_FREQUENCY_MEAN, .initial_style = METER_BAR, .htop_names = "CPU"},
    [METER_MEMORY] = {"memory", "Memory", "Mem", "Memory: ", gauge_memory,
     .facets = FACET_ARC | FACET_CONTAINER,
     .initial_style = METER_BAR, .htop_names = "Memory"},
    [METER_SWAP] = {"swap", "Swap", "Swp", "Swap: ", gauge_swap,
     .initial_style = METER_BAR, .htop_names = "Swap"},
    [METER_MEMORY_SWAP] = {"memory_swap", "Memory and swap", "", "", NULL, FACET_ARC | FACET_CONTAINER,
     .initial_style = METER_BAR, .htop_names = "MemorySwap"},
    [METER_TASKS] = {"tasks", "Tasks", "Run", "Tasks: ", gauge_tasks, .htop_names = "Tasks"},
    [METER_LOAD] = {"load", "Load average", "Lod", "Load average: ", gauge_load, FACET_CONTAINER,
     .htop_names = "LoadAverage Load"},
    [METER_UPTIME] = {"uptime", "Uptime", "Up", "Uptime: ", gauge_uptime,
     .lacking_styles = 1 << METER_GRAPH, .htop_names = "Uptime SecondsUptime"},
    [METER_COUNTERS] = {"counters", "IPC and miss rate", "IPC", "IPC ", gauge_counters,
     .color = GAUGE_MAIN},
    [METER_DISK] = {"disk", "Disk I/O", "Dsk", "Disk: ", gauge_disk, FACET_DISK,
     .htop_names = "DiskIO DiskIORate DiskIOTime"},
    [METER_NETWORK] = {"network", "Network", "Net", "Network: ", gauge_network,
     .facets = FACET_NETWORK | FACET_LOOPBACK, .htop_names = "NetworkIO"},
    [METER_PRESSURE] = {"pressure", "Pressure", "PSI", "Pressure: ", gauge_pressure,
     .facets = FACET_STALL_CPU | FACET_STALL_IO | FACET_STALL_MEMORY},
    {"pressure_cpu", "CPU pressure", "PSI", "CPU pressure: ", gauge_stall, FACET_STALL_CPU,
     FIGURE_STALL_CPU, "cpu", .htop_names = "PressureStallCPUSome"},
    {"pressure_io", "I/O pressure", "PSI", "I/O pressure: ", gauge_stall, FACET_STALL_IO,
     FIGURE_STALL_IO, "io", .htop_names = "PressureStallIOSome"},
    {"pressure_io_full", "Full I/O stall", "PSI", "Full I/O stall: ", gauge_stall, FACET_STALL_IO,
     FIGURE_STALL_IO_FULL, "io full", .htop_names = "PressureStallIOFull"},
    {"pressure_memory", "Memory pressure", "PSI", "Memory pressure: ", gauge_stall,
     FACET_STALL_MEMORY, FIGURE_STALL_MEMORY, "mem", .htop_names = "PressureStallMemorySome"},
    {"pressure_memory_full", "Full memory stall", "PSI", "Full memory stall: ", gauge_stall,
     FACET_STALL_MEMORY, FIGURE_STALL_MEMORY_FULL, "mem full",
     .htop_names = "PressureStallMemoryFull"},
    {"pressure_irq", "IRQ pressure", "PSI", "IRQ pressure: ", gauge_stall, FACET_STALL_IRQ,
     FIGURE_STALL_IRQ, "irq", .htop_names = "PressureStallIRQFull"},
    {"huge_pages", "Huge pages", "Hug", "Huge pages: ", gauge_used_bytes, FACET_HUGE_PAGES,
     FIGURE_HUGE_USED, .initial_style = METER_BAR, .htop_names = "HugePages"},
    {"zram", "zram", "Zrm", "zram: ", gauge_used_bytes, FACET_ZRAM, FIGURE_ZRAM_STORED,
     "packed in", GAUGE_CACHE, .initial_style = METER_BAR, .htop_names = "Zram"},
    {"zswap", "zswap", "Zsw", "zswap: ", gauge_zswap, FACET_ZSWAP,
     .htop_names = "Zswap ZswapStats"},
    {"zfs_arc", "ZFS cache", "ARC", "ZFS cache: ", gauge_used_bytes, FACET_ARC, FIGURE_ARC_SIZE,
     "at least", GAUGE_CACHE, .htop_names = "ZFSARC"},
    {"file_descriptors", "File descriptors", "FDs", "Open files: ", gauge_used_count, FACET_FILES,
     FIGURE_FILES_OPEN, .htop_names = "FileDescriptors"},
    {"cpu_frequency", "CPU frequency", "Frq", "Frequency: ", gauge_frequency,
     .facets = FACET_FREQUENCY},
    {"battery", "Battery", "Bat", "Battery: ", gauge_battery, FACET_BATTERY,
     .htop_names = "Battery"},
    {"clock", "Clock", "", "Time: ", gauge_clock, .lacking_styles = NO_CHART, .htop_names = "Clock"},
    {"date", "Date", "", "Date: ", gauge_date, .word = "%Y-%m-%d",
     .lacking_styles = NO_CHART, .htop_names = "Date"},
    {"date_time", "Date and time", "", "Time: ", gauge_date, .word = "%Y-%m-%d %H:%M:%S",
     .lacking_styles = NO_CHART, .htop_names = "DateTime"},
    {"hostname", "Host name", "", "Host: ", gauge_hostname, FACET_NAMES,
     .lacking_styles = ONLY_TEXT, .htop_names = "Hostname"},
    {"kernel", "Kernel release", "", "Kernel: ", gauge_kernel, FACET_NAMES,
     .lacking_styles = ONLY_TEXT, .htop_names = "System"},
    {"blank", "Blank line", "", "", .lacking_styles = ONLY_TEXT, .htop_names = "Blank"},
};
/* clang-format on */

const MeterKind meter_table_count = LENGTH(meter_table);

const char *const meter_style_names[METER_STYLE_COUNT] = {
    [METER_BAR] = "bar", [METER_TEXT] = "text", [METER_GRAPH] = "graph", [METER_LED] = "led"};

Gauge meter_gauge(MeterKind kind, const GaugeContext *context) {
    const MeterClass *meter = &meter_table[kind];
    Gauge gauge = {.long_label = meter->long_label};
    snprintf(gauge.label, sizeof gauge.label, "%s", meter->label);
    if (meter->fill)
        meter->fill(meter, context, &gauge);
    return gauge;
}
