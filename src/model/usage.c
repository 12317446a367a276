#include "model/usage.h"

#include "base/alloc.h"
#include "base/pool.h"

#include <stdlib.h>
#include <string.h>

enum { SUMMED_COUNT = ACTIVITY_COUNT - ACTIVITY_FIRST_SUMMED };

#define AS_NAME(id, name) name,
const char *const activity_names[ACTIVITY_COUNT] = {ACTIVITIES(AS_NAME)};

/* What Usage.summed points to. Copies of a usage share it until one of them writes to it. */
typedef struct {
    Activity items[SUMMED_COUNT];
    size_t references;
} SummedBlock;

static Pool summed_pool = {.size = sizeof(SummedBlock)};

static const Activity unread = {.notes = NOTE_PENDING, .total_notes = NOTE_PENDING};

Usage usage_pending(void) {
    Usage usage = {.uncounted = NOTE_PENDING};
    for (size_t id = 0; id < ACTIVITY_FIRST_SUMMED; id++)
        usage.activities[id] = unread;
    return usage;
}

static SummedBlock *block_of(const Activity *summed) {
    return (SummedBlock *)summed;
}

/* Makes *owner a reference to `summed`. Either may be NULL. */
static void assign_summed(const Activity **owner, const Activity *summed) {
    if (summed)
        block_of(summed)->references++;
    if (*owner && --block_of(*owner)->references == 0)
        pool_give_back(&summed_pool, block_of(*owner));
    *owner = summed;
}

Usage usage_copy(const Usage *usage) {
    Usage copy = *usage;
    copy.summed = NULL;
    assign_summed(&copy.summed, usage->summed);
    copy.counts = alloc_copy(usage->counts, events_count(usage->counted), sizeof(Count));
    return copy;
}

void usage_free(Usage *usage) {
    assign_summed(&usage->summed, NULL);
    free((Count *)usage->counts);
}

static bool has_only_zeros(const Activity *summed) {
    for (size_t i = 0; i < SUMMED_COUNT; i++)
        if (summed[i].delta != 0 || summed[i].total != 0)
            return false;
    return true;
}

static bool have_same_notes(const Activity *left, const Activity *right) {
    for (size_t i = 0; i < SUMMED_COUNT; i++)
        if (left[i].notes != right[i].notes || left[i].total_notes != right[i].total_notes)
            return false;
    return true;
}

void usage_share_zeros(Usage *usage, Usage *last_zeros) {
    if (!usage->summed || !has_only_zeros(usage->summed))
        return;
    if (last_zeros->summed && have_same_notes(last_zeros->summed, usage->summed))
        assign_summed(&usage->summed, last_zeros->summed);
    else
        assign_summed(&last_zeros->summed, usage->summed);
}

const Activity *usage_activity(const Usage *usage, size_t id) {
    if (id < ACTIVITY_FIRST_SUMMED)
        return &usage->activities[id];
    return usage->summed ? &usage->summed[id - ACTIVITY_FIRST_SUMMED] : &unread;
}

Activity *usage_edit_activity(Usage *usage, size_t id) {
    if (id >= ACTIVITY_FIRST_SUMMED &&
        (!usage->summed || block_of(usage->summed)->references > 1)) {
        SummedBlock *own = pool_take(&summed_pool);
        for (size_t i = 0; i < SUMMED_COUNT; i++)
            own->items[i] = *usage_activity(usage, ACTIVITY_FIRST_SUMMED + i);
        own->references = 0;
        assign_summed(&usage->summed, own->items);
    }
    return (Activity *)usage_activity(usage, id);
}

void usage_add_interval(Usage *usage, size_t id, double delta, Notes notes, bool ran) {
    if (id >= usage_activities_held(usage) && notes == NOTE_PENDING && !ran)
        return;
    Activity *activity = usage_edit_activity(usage, id);
    activity->delta = delta;
    activity->notes = notes;
    activity->total += delta;
    activity->total_notes = notes_accumulate(activity->total_notes, notes, ran);
}

static size_t place_of(EventSet counted, size_t event) {
    return events_count(counted & (event_bit(event) - 1));
}

const Count *usage_count(const Usage *usage, size_t event) {
    return usage->counted & event_bit(event) ? &usage->counts[place_of(usage->counted, event)]
                                             : NULL;
}

Tally usage_tally(const Usage *usage, size_t event, bool total) {
    const Count *count = usage_count(usage, event);
    if (count)
        return total ? count->total : count->delta;
    const bool has_gap = total && usage->gaps & event_bit(event);
    return (Tally){.notes = usage->uncounted | (has_gap ? NOTE_PARTIAL : 0)};
}

bool usage_counts_are_zero(const Usage *usage, EventSet events, Notes notes) {
    for (events &= usage->counted; events; events &= events - 1) {
        const Tally *delta = &usage_count(usage, events_first(events))->delta;
        if (delta->notes != notes || delta->enabled != 0 || tally_sum(delta, ALL_CORE_TYPES) != 0)
            return false;
    }
    return true;
}

Count *usage_edit_count(Usage *usage, size_t event) {
    const size_t place = place_of(usage->counted, event);
    Count *counts = (Count *)usage->counts;
    if (!(usage->counted & event_bit(event))) {
        const size_t count = events_count(usage->counted);
        usage->counts = counts = alloc_resize(counts, count + 1, sizeof(Count));
        memmove(counts + place + 1, counts + place, (count - place) * sizeof(Count));
        counts[place] = (Count){.delta = usage_tally(usage, event, false),
                                .total = usage_tally(usage, event, true)};
        usage->counted |= event_bit(event);
    }
    return &counts[place];
}

void usage_keep_counts(Usage *usage, EventSet events) {
    if (!(usage->counted & ~events))
        return;
    Count *counts = (Count *)usage->counts;
    size_t kept = 0;
    for (EventSet rest = usage->counted & events; rest; rest &= rest - 1)
        counts[kept++] = counts[place_of(usage->counted, events_first(rest))];
    usage->counted &= events;
    usage->counts = alloc_resize(counts, kept, sizeof(Count));
}

void usage_restart_totals(Usage *usage) {
    for (size_t id = 0; id < usage_activities_held(usage); id++) {
        Activity *activity = usage_edit_activity(usage, id);
        activity->total = 0;
        activity->total_notes = activity->notes & NOTES_MISSING;
    }
    Count *counts = (Count *)usage->counts;
    for (size_t i = 0; i < events_count(usage->counted); i++)
        counts[i].total = (Tally){.notes = counts[i].delta.notes & NOTES_MISSING};
    usage->gaps = 0;
}

void usage_add(Usage *sum, UsagePart into, const Usage *term, UsagePart from, EventSet events,
               bool ran) {
    const bool of_totals = from == USAGE_TOTALS;
    const size_t held = sum->summed ? ACTIVITY_COUNT : usage_activities_held(term);
    for (size_t id = 0; id < held; id++) {
        const Activity *added = usage_activity(term, id);
        Activity *activity = usage_edit_activity(sum, id);
        double *amount = into == USAGE_TOTALS ? &activity->total : &activity->delta;
        Notes *notes = into == USAGE_TOTALS ? &activity->total_notes : &activity->notes;
        *amount += of_totals ? added->total : added->delta;
        *notes = notes_accumulate(*notes, of_totals ? added->total_notes : added->notes, ran);
    }
    for (; events; events &= events - 1) {
        const Tally added = usage_tally(term, events_first(events), of_totals);
        Count *count = usage_edit_count(sum, events_first(events));
        tally_accumulate(into == USAGE_TOTALS ? &count->total : &count->delta, &added, ran);
    }
}
