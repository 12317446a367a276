#include "history/frame_summary.h"

#include "history/wire.h"
#include "model/selection.h"

#include <math.h>
#include <string.h>

enum {
    DROPPED_BITS = 11, /* Of a float's 23 bits of fraction. The rest give nearly four digits. */
    FIGURES_MAX = 64,  /* That a later release may store. */
    ROLE_MAX = 15,
    WHOLE_MACHINE_BIT = 16,
};

static const double time_max = 1e12;

static Value activity_rate(const Task *process, ActivityId id, double scale) {
    const Activity *activity = task_activity(process, id);
    const double seconds = process->usage.seconds;
    return (Value){seconds > 0 ? scale * activity->delta / seconds : 0, activity->notes};
}

Value frame_summary_share(const Task *process, SummaryFigure figure) {
    switch (figure) {
    case SUMMARY_USED_CPU:
        return activity_rate(process, ACTIVITY_CPU, 100);
    case SUMMARY_USED_MEMORY:
        return (Value){process->ended ? 0 : (double)process->resident_bytes, 0};
    case SUMMARY_USED_IO:
        return value_add(activity_rate(process, ACTIVITY_READ, 1),
                         activity_rate(process, ACTIVITY_WRITE, 1));
    case SUMMARY_USED_NETWORK:
        return value_add(activity_rate(process, ACTIVITY_NET_IN, 1),
                         activity_rate(process, ACTIVITY_NET_OUT, 1));
    case SUMMARY_OOM_KILLS:
        return (Value){process->oom_killed, 0};
    case SUMMARY_THROTTLED:
        return activity_rate(process, ACTIVITY_THROTTLED, 100);
    default:
        return (Value){0, NOTE_NOT_RECORDED};
    }
}

/* One figure over many processes. */
typedef struct {
    double sum;
    Value top;
    SumNotes notes;
    bool denied; /* For a process that ran. */
} FigureTotal;

static void tally(FigureTotal *all, const Task *process, SummaryFigure figure) {
    const Value value = frame_summary_share(process, figure);
    all->denied |= process->ran && value.notes & NOTE_DENIED;
    if (!sum_notes_add(&all->notes, value.notes, process->ran))
        return;
    all->sum += value.number;
    if (value.number > all->top.number)
        all->top = value;
}

static Value tallied_sum(const FigureTotal *all) {
    return (Value){all->sum, sum_notes(&all->notes, NOTE_NOT_RECORDED)};
}

static Value tallied_top(const FigureTotal *all) {
    return all->notes.any ? all->top : tallied_sum(all);
}

static Value traffic(const System *system, FigureId in, FigureId out) {
    return value_add(machine_figure(&system->machine, in), machine_figure(&system->machine, out));
}

static double busy_percent(const System *system) {
    double busy = 0;
    for (size_t kind = 0; kind < TIME_KIND_COUNT; kind++)
        busy += kind == TIME_IDLE ? 0 : 100 * system->all_cpus.shares[kind];
    return busy;
}

FrameSummary frame_summary_of(const Snapshot *snapshot, const Selection *selection) {
    FigureTotal of[SUMMARY_FIGURE_COUNT] = {0};
    bool has_sleeper = false;
    for (size_t i = 0; i < snapshot->processes.count; i++) {
        const Task *process = task_list_walk(&snapshot->processes, i);
        if (!selection_covers(selection, process))
            continue;
        /* Those that slept add only memory. The first of them shows which figures were measured. */
        const bool active = process->ran || process->ended || process->oom_killed || !has_sleeper;
        has_sleeper |= !process->ran && !process->ended;
        for (SummaryFigure figure = SUMMARY_USED_CPU; active && figure < SUMMARY_FIGURE_COUNT;
             figure++)
            tally(&of[figure], process, figure);
        if (!active)
            tally(&of[SUMMARY_USED_MEMORY], process, SUMMARY_USED_MEMORY);
    }
    const System *system = &snapshot->system;
    const Memory memory = system_memory(system);
    const bool selective = snapshot->selective || !selection_is_all(selection);
    const bool whole = !selective && !snapshot->contained;
    Value values[SUMMARY_FIGURE_COUNT] = {
        [SUMMARY_CPU] = {busy_percent(system), 0},
        [SUMMARY_MEMORY] =
            value_percent((Value){(double)memory.used, 0}, (Value){(double)memory.total, 0}),
        [SUMMARY_DISK] = traffic(system, FIGURE_DISK_READ, FIGURE_DISK_WRITTEN),
        [SUMMARY_NETWORK] = traffic(system, FIGURE_NETWORK_IN, FIGURE_NETWORK_OUT),
        [SUMMARY_TOP_CPU] = tallied_top(&of[SUMMARY_USED_CPU]),
        [SUMMARY_TOP_RESIDENT] = tallied_top(&of[SUMMARY_USED_MEMORY]),
        [SUMMARY_TOP_IO] = tallied_top(&of[SUMMARY_USED_IO]),
    };
    for (SummaryFigure figure = SUMMARY_USED_CPU; figure < SUMMARY_FIGURE_COUNT; figure++)
        values[figure] = tallied_sum(&of[figure]);
    if (whole) {
        values[SUMMARY_USED_CPU] = (Value){busy_percent(system) * (double)system->cpus.count, 0};
        values[SUMMARY_USED_MEMORY] = (Value){(double)memory.used, 0};
    }
    /* The processes' own I/O is preferred, since the disk sees their writes only much later. */
    if (whole && (of[SUMMARY_USED_IO].denied || value_missing(values[SUMMARY_USED_IO])))
        values[SUMMARY_USED_IO] = values[SUMMARY_DISK];
    if (!selective) {
        values[SUMMARY_USED_NETWORK] = values[SUMMARY_NETWORK];
        values[SUMMARY_OOM_KILLS] = (Value){snapshot->oom_kills, 0};
    }

    FrameSummary summary = {.time = snapshot->timestamp,
                            .interval = (float)snapshot->interval,
                            .whole_machine = whole,
                            .breaks = snapshot->breaks};
    for (size_t i = 0; i < SUMMARY_FIGURE_COUNT; i++) {
        summary.figures[i] = value_missing(values[i]) ? NAN : (float)values[i].number;
        summary.estimates |= (uint16_t)((values[i].notes & NOTES_ESTIMATE) != 0 ? 1 << i : 0);
    }
    return summary;
}

Value frame_summary_value(const FrameSummary *summary, SummaryFigure figure) {
    if (isnan(summary->figures[figure]))
        return (Value){0, NOTE_NOT_RECORDED};
    return (Value){summary->figures[figure],
                   summary->estimates >> figure & 1 ? NOTE_APPROXIMATE : 0};
}

/* The float's leading bits, rounded. */
static uint32_t float_to_leading_bits(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits + (1U << (DROPPED_BITS - 1))) >> DROPPED_BITS;
}

/* What no figure can be, such as a negative or an infinite number, reads as not measured. */
static float float_from_leading_bits(uint32_t leading_bits) {
    const uint32_t bits = leading_bits << DROPPED_BITS;
    float number;
    memcpy(&number, &bits, sizeof number);
    return isfinite(number) && number >= 0 ? number : NAN;
}

static uint64_t milliseconds(double time) {
    return (uint64_t)llround(1000 * fmin(fmax(time, 0), time_max));
}

void frame_summary_pack(PackedSummaries *packed, const FrameSummary *summary, bool first) {
    Packer packer = {.bytes = packed->bytes};
    const FrameSummary *last = &packed->last;
    if (first) {
        packed->last = (FrameSummary){0};
        buffer_truncate(&packer.bytes, 0);
        pack_number(&packer, SUMMARY_FIGURE_COUNT);
    }
    pack_number(&packer, summary->role | (summary->whole_machine ? WHOLE_MACHINE_BIT : 0U));
    pack_number(&packer, milliseconds(summary->time) ^ milliseconds(last->time));
    pack_number(&packer,
                float_to_leading_bits(summary->interval) ^ float_to_leading_bits(last->interval));
    pack_number(&packer, summary->estimates);
    for (size_t i = 0; i < SUMMARY_FIGURE_COUNT; i++)
        pack_number(&packer, float_to_leading_bits(summary->figures[i]) ^
                                 float_to_leading_bits(last->figures[i]));
    packed->bytes = packer.bytes;
    packed->last = *summary;
}

void frame_summary_unpack(const Buffer *bytes, int64_t start, SummaryVisitor *visit,
                          void *context) {
    Unpacker unpacker = {0};
    unpack_begin(&unpacker, bytes, true);
    const size_t count = unpack_count(&unpacker, FIGURES_MAX);
    uint64_t time = 0;
    uint32_t interval = 0;
    uint32_t figures[FIGURES_MAX] = {0};
    for (int64_t number = start; unpacker.next < unpacker.end; number++) {
        const uint64_t flags = unpack_number(&unpacker);
        time ^= unpack_number(&unpacker);
        interval ^= (uint32_t)unpack_number(&unpacker);
        FrameSummary summary = {.number = number,
                                .time = fmin((double)time / 1000, time_max),
                                .interval = fmaxf(float_from_leading_bits(interval), 0),
                                .estimates = (uint16_t)unpack_number(&unpacker),
                                .role = flags & ROLE_MAX,
                                .whole_machine = flags & WHOLE_MACHINE_BIT};
        for (size_t i = 0; i < count; i++)
            figures[i] ^= (uint32_t)unpack_number(&unpacker);
        for (size_t i = 0; i < SUMMARY_FIGURE_COUNT; i++)
            summary.figures[i] = i < count ? float_from_leading_bits(figures[i]) : NAN;
        if (unpacker.failed)
            break;
        visit(context, &summary);
    }
    unpacker_free(&unpacker);
}

void frame_summary_join(FrameSummary *sum, const FrameSummary *next) {
    const float seconds = sum->interval + next->interval;
    for (SummaryFigure figure = 0; figure < SUMMARY_FIGURE_COUNT; figure++) {
        float *value = &sum->figures[figure];
        const float added = next->figures[figure];
        const bool is_level = figure == SUMMARY_MEMORY || figure == SUMMARY_TOP_RESIDENT ||
                              figure == SUMMARY_USED_MEMORY;
        if (isnan(added))
            continue;
        if (is_level || isnan(*value))
            *value = added;
        else if (figure == SUMMARY_OOM_KILLS)
            *value += added;
        else if (seconds > 0)
            *value += (added - *value) * next->interval / seconds;
    }
    sum->joined += (uint16_t)(next->number - sum->number);
    sum->number = next->number;
    sum->time = next->time;
    sum->interval = seconds;
    sum->estimates |= next->estimates;
}
