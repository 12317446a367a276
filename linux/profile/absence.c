#include "profile/absence.h"

#include "base/alloc.h"
#include "model/count.h"

#include <stdlib.h>

void absence_set_bed(Absence *absence, Bed bed) {
    trace_release(absence->bed.trace);
    absence->bed = bed;
}

void absence_restart(Absence *absence, AbsenceState state, uint64_t time, uint64_t run_delay) {
    absence_set_bed(absence, (Bed){0});
    absence->state = state;
    absence->since = time;
    absence->counted = absence->woken = false;
    absence->booked = run_delay;
}

static void note_until(Absence *absence, uint64_t time, bool ended) {
    const Weight weight = {!absence->counted, count_gain(absence->since, time)};
    absence->since += weight.events;
    absence->counted = true;
    if (absence->state == ABSENCE_WAITING) {
        weight_add(&absence->waited, weight);
        absence->booked += weight.events;
    } else if (absence->state == ABSENCE_ASLEEP) {
        if (absence->bed.trace)
            trace_hold(absence->bed.trace);
        RESERVE(absence->naps, absence->nap_capacity, absence->nap_count + 1);
        absence->naps[absence->nap_count++] = (Nap){absence->bed, weight, ended};
    }
}

void absence_switch(Absence *absence, AbsenceState state, uint64_t time) {
    if (state == ABSENCE_RUNNING)
        note_until(absence, time, true);
    if (state != ABSENCE_ASLEEP)
        absence_set_bed(absence, (Bed){0});
    absence->state = state;
    absence->since = time;
    absence->counted = absence->woken = false;
    absence->has_run = true;
}

void absence_wake(Absence *absence, uint64_t time) {
    note_until(absence, time, true);
    absence_set_bed(absence, (Bed){0});
    absence->state = ABSENCE_WAITING;
    absence->woken = true;
}

/* A nap that is shorter than its part leaves the rest to the others, or to the next round. */
static void move_wake_delays(Absence *absence, uint64_t run_delay) {
    size_t ended = 0;
    for (size_t i = 0; i < absence->nap_count; i++)
        ended += absence->naps[i].ended;
    for (Nap *nap = absence->naps; ended; nap++) {
        if (!nap->ended)
            continue;
        const uint64_t part = count_gain(absence->booked, run_delay) / ended--;
        const uint64_t moved = part < nap->weight.events ? part : nap->weight.events;
        nap->weight.events -= moved;
        absence->waited.events += moved;
        absence->booked += moved;
    }
}

static void charge(Tracer *tracer, const Function *thread, const char *marker, Bed bed,
                   Weight weight) {
    if (bed.trace) {
        tracer_charge(tracer, bed.trace, weight);
    } else if (weight.samples || weight.events) {
        CodeFrame frames[4] = {{thread, NULL}, {code_marker(&tracer->code, marker), NULL}};
        size_t count = 2;
        if (bed.call)
            frames[count++].function = bed.call;
        if (bed.wchan)
            frames[count++].function = bed.wchan;
        call_tree_add(&tracer->tree, &tracer->code, frames, count, weight);
    }
}

static void drop_naps(Absence *absence) {
    for (; absence->nap_count; absence->nap_count--)
        trace_release(absence->naps[absence->nap_count - 1].bed.trace);
}

void absence_book(Absence *absence, Tracer *tracer, const Function *thread, uint64_t now,
                  uint64_t run_delay) {
    note_until(absence, now, false);
    move_wake_delays(absence, run_delay);
    charge(tracer, thread, MARKER_CPU_WAIT, (Bed){0}, absence->waited);
    absence->waited = (Weight){0};
    absence->has_run = false;
    if (absence->woken && now)
        return;
    uint64_t placed = 0;
    Weight unplaced = {0};
    for (size_t i = 0; i < absence->nap_count; i++) {
        if (bed_is_known(absence->naps[i].bed))
            placed += absence->naps[i].weight.events;
        else
            weight_add(&unplaced, absence->naps[i].weight);
    }
    const double stretch = placed ? (double)unplaced.events / (double)placed : 0;
    for (size_t i = 0; i < absence->nap_count; i++) {
        Nap nap = absence->naps[i];
        nap.weight.events += (uint64_t)((double)nap.weight.events * stretch);
        if (bed_is_known(nap.bed))
            charge(tracer, thread, MARKER_ASLEEP, nap.bed, nap.weight);
    }
    if (!placed)
        charge(tracer, thread, MARKER_ASLEEP, (Bed){0}, unplaced);
    drop_naps(absence);
}

void absence_free(Absence *absence) {
    drop_naps(absence);
    absence_set_bed(absence, (Bed){0});
    free(absence->naps);
}
