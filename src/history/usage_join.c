#include "history/usage_join.h"

void usage_join_begin(Usage *usage) {
    for (size_t id = 0; id < usage_activities_held(usage); id++) {
        Activity *activity = usage_edit_activity(usage, id);
        activity->delta = 0;
        activity->notes = NOTE_PENDING;
    }
    for (EventSet rest = usage->counted; rest; rest &= rest - 1)
        usage_edit_count(usage, events_first(rest))->delta = (Tally){.notes = NOTE_PENDING};
    usage->uncounted = NOTE_PENDING;
}

static void copy_totals(Usage *usage, const Usage *part) {
    for (size_t id = 0; id < usage_activities_held(usage); id++) {
        Activity *activity = usage_edit_activity(usage, id);
        activity->total = usage_activity(part, id)->total;
        activity->total_notes = usage_activity(part, id)->total_notes;
    }
    for (EventSet rest = usage->counted; rest; rest &= rest - 1)
        usage_edit_count(usage, events_first(rest))->total =
            usage_tally(part, events_first(rest), true);
    usage->gaps = part->gaps;
}

void usage_join_add(Usage *sum, const Task *part, bool own_totals) {
    const Usage *term = &part->usage;
    const EventSet events = sum->counted | term->counted;
    usage_add(sum, USAGE_DELTAS, term, USAGE_DELTAS, events, part->ran);
    for (EventSet rest = term->counted; rest; rest &= rest - 1)
        usage_edit_count(sum, events_first(rest))->seconds =
            usage_count(term, events_first(rest))->seconds;
    if (own_totals) {
        usage_add(sum, USAGE_TOTALS, term, USAGE_DELTAS, events, part->ran);
        sum->gaps |= part->ran && term->uncounted ? ~term->counted : 0;
    } else {
        copy_totals(sum, term);
    }
    sum->uncounted = notes_accumulate(sum->uncounted, term->uncounted, part->ran);
}

void usage_join_mark_partial(Usage *usage, UsagePart part) {
    const Usage missing = usage_pending();
    usage_add(usage, part, &missing, USAGE_DELTAS, usage->counted, true);
}
