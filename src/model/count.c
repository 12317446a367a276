#include "model/count.h"

/* The PMUs of a hybrid CPU are read one after the other, so their times never quite add up. */
enum { SKEW_NS = 50000, SKEW_DIVISOR = 1000 };

static bool covers(uint64_t enabled, uint64_t running, CoreTypes opened) {
    const bool several = (opened & (opened - 1)) != 0;
    const uint64_t skew = several && running > 0 ? SKEW_NS + enabled / SKEW_DIVISOR : 0;
    return count_gain(running, enabled) <= skew;
}

Tally tally_from_readings(const Reading readings[CORE_TYPES_MAX], CoreTypes opened,
                          const Event *event, size_t member) {
    uint64_t enabled = 0;
    uint64_t group_running = 0;
    uint64_t running = 0;
    for (size_t type = 0; type < CORE_TYPES_MAX; type++) {
        if (!(opened >> type & 1))
            continue;
        /* Each PMU's enabled time already covers all core types, so the times are not added up. */
        if (readings[type].enabled > enabled)
            enabled = readings[type].enabled;
        group_running += readings[type].running;
        running += event->counted_on >> type & 1 ? readings[type].running : 0;
    }
    Tally tally = {.enabled = (double)enabled / 1e9, .running = (double)running / 1e9};
    const bool everywhere = opened == event->runs_on;
    if (enabled > 0 && running == 0) {
        tally.notes = everywhere && group_running == 0 ? NOTE_NOT_COUNTED : NOTE_UNSUPPORTED;
        return tally;
    }
    double scale = 1;
    if (!covers(enabled, group_running, opened)) {
        /* Time on a core type where the group is not open must not be extrapolated over. */
        tally.notes |= everywhere ? NOTE_SCALED : NOTE_PARTIAL;
        scale = everywhere ? (double)enabled / (double)group_running : 1;
    }
    if (running < group_running)
        tally.notes |= NOTE_PARTIAL;
    for (size_t type = 0; type < CORE_TYPES_MAX; type++)
        if ((event->counted_on & opened) >> type & 1)
            tally.parts[type] = (double)readings[type].counts[member] * scale;
    return tally;
}

double tally_sum(const Tally *tally, CoreTypes core_types) {
    double sum = 0;
    for (size_t type = 0; type < CORE_TYPES_MAX; type++)
        sum += core_types >> type & 1 ? tally->parts[type] : 0;
    return sum;
}

Notes notes_accumulate(Notes total, Notes delta, bool ran) {
    if (!(delta & NOTES_MISSING))
        return (total & NOTES_ESTIMATE) | delta;
    const Notes reason = total & NOTES_MISSING ? delta & NOTES_MISSING : 0;
    return (total & NOTES_ESTIMATE) | reason | (ran ? NOTE_PARTIAL : 0);
}

void tally_accumulate(Tally *total, const Tally *delta, bool ran) {
    for (size_t type = 0; type < CORE_TYPES_MAX; type++)
        total->parts[type] += delta->parts[type];
    total->enabled += delta->enabled;
    total->running += delta->running;
    total->notes = notes_accumulate(total->notes, delta->notes, ran);
}
