#include "counters/system/event_sums.h"

static void add_readings(SlotReading *sums, const SlotReading *gains, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i].count += gains[i].count;
        sums[i].enabled += gains[i].enabled;
        sums[i].running += gains[i].running;
    }
}

void event_sums_add_rows(EventSums *event_sums, SumsRows rows) {
    for (const SumsRow *row = rows.first; row < rows.end; row++) {
        const size_t first = (size_t)row->key->chunk * CHUNK_SLOTS;
        event_sums->run[row->key->core_type] += row->sums->stats[STAT_RUN_TIME];
        add_readings(&event_sums->slots[row->key->core_type][first], row->sums->slots, CHUNK_SLOTS);
        event_sums->missed |= (uint64_t)row->sums->missed << first;
        event_sums->gap =
            row->sums->gap > event_sums->gap ? (SwitchGap)row->sums->gap : event_sums->gap;
    }
}

void event_sums_add_cpu(EventSums *event_sums, const CpuSums *sums, uint32_t core_type) {
    event_sums->run[core_type] += sums->stats[STAT_RUN_TIME];
    add_readings(event_sums->slots[core_type], sums->slots, SLOTS);
    event_sums->missed |= sums->missed;
    event_sums->gap = sums->gap > event_sums->gap ? (SwitchGap)sums->gap : event_sums->gap;
}

void event_sums_extrapolate(EventSums *event_sums, const EventSums *peers) {
    for (size_t type = 0; type < CORE_TYPES_MAX; type++) {
        for (size_t slot = 0; event_sums->run[type] > 0 && slot < SLOTS; slot++) {
            SlotReading *own = &event_sums->slots[type][slot];
            const SlotReading *all = &peers->slots[type][slot];
            if (own->running >= own->enabled || all->running == 0)
                continue;
            const double rate = (double)all->count / (double)all->running;
            own->count += (uint64_t)(rate * (double)(own->enabled - own->running));
            own->running = own->enabled;
            event_sums->extrapolated |= (uint64_t)1 << slot;
        }
    }
}

/* The readings are made to look like a task's own counters, so that the same rules scale them. */
static Tally tally_of(const EventSums *event_sums, const Event *event, size_t slot) {
    Reading readings[CORE_TYPES_MAX] = {{0}};
    uint64_t enabled = 0;
    for (size_t type = 0; type < CORE_TYPES_MAX; type++) {
        const size_t code = event->runs_on == 1 ? 0 : type;
        const uint64_t run = event_sums->run[type];
        const SlotReading gain = event->counted_on >> code & 1 ? event_sums->slots[type][slot]
                                                               : (SlotReading){0, run, run};
        readings[code].counts[0] += gain.count;
        readings[code].running += gain.running;
        enabled += gain.enabled;
    }
    for (size_t type = 0; type < CORE_TYPES_MAX; type++)
        readings[type].enabled = enabled;
    return tally_from_readings(readings, event->runs_on, event, 0);
}

static Tally delta_of(const EventSums *event_sums, const IntervalInfo *interval, size_t event) {
    const CpuCounters *counters = interval->counters;
    if (!(counters->open & event_bit(event)))
        return (Tally){.notes = NOTE_NOT_COUNTED};
    const size_t slot = counters->slot_of[event];
    Tally delta = tally_of(event_sums, &counters->pool->events->items[event], slot);
    const Notes refusal = counters->refusals[event] ? counters->refusals[event] : NOTE_NOT_COUNTED;
    if (event_sums->extrapolated >> slot & 1)
        delta.notes = notes_merge(delta.notes, NOTE_SCALED);
    if (event_sums->gap != GAP_NONE && tally_sum(&delta, ALL_CORE_TYPES) > 0)
        delta.notes = notes_merge(delta.notes, NOTE_APPROXIMATE);
    if (event_sums->missed >> slot & 1 || event_sums->gap == GAP_LOST_SLICE)
        delta.notes = notes_merge(delta.notes, delta.enabled > 0 ? NOTE_PARTIAL : refusal);
    delta.notes = notes_merge(delta.notes, interval->doubt);
    return delta;
}

static void apply(const IntervalInfo *interval, size_t event, Tally delta, Task *task) {
    Count *count = usage_edit_count(&task->usage, event);
    count->seconds = interval->seconds;
    if (interval->whole & event_bit(event) || !task->ran) {
        count->delta = delta;
        tally_accumulate(&count->total, &delta, task->ran);
    } else {
        count->delta = (Tally){.notes = NOTE_PENDING};
    }
}

void event_sums_apply(const EventSums *event_sums, const IntervalInfo *interval, EventSet events,
                      Task *task) {
    for (; events; events &= events - 1)
        apply(interval, events_first(events), delta_of(event_sums, interval, events_first(events)),
              task);
}

void event_sums_apply_nothing(const IntervalInfo *interval, EventSet events, Task *task) {
    const Tally nothing = {.notes = task->ran ? interval->doubt : 0};
    for (events &= task->ran ? events : task->usage.counted; events; events &= events - 1)
        apply(interval, events_first(events), nothing, task);
}
