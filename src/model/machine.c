#include "model/machine.h"

#define FACET_OF(id, name, facet, join) FACET_##facet,
#define OR_FACET(id, name, facet, join) | FACET_##facet

enum {
    /* These are slow to read, or seldom of interest afterwards. */
    NOT_RECORDED = FACET_HUGE_PAGES | FACET_ZRAM | FACET_ZSWAP | FACET_FILES | FACET_BATTERY |
                   FACET_FREQUENCY | FACET_STALL_IRQ,
};

const Facets facets_recorded = (FACET_NAMES MACHINE_FIGURES(OR_FACET)) & ~NOT_RECORDED;

Facet figure_facet(FigureId id) {
    static const Facet facets[FIGURE_COUNT] = {MACHINE_FIGURES(FACET_OF)};
    return facets[id];
}

Notes machine_lacks(const MachineFigures *machine, Facet facet) {
    if (machine->facets & facet)
        return 0;
    return machine->unread ? machine->unread : NOTE_PENDING;
}

Value machine_figure(const MachineFigures *machine, FigureId id) {
    const Notes lack = machine_lacks(machine, figure_facet(id));
    return lack ? (Value){.notes = lack} : machine->figures[id];
}

Value machine_frequency(const MachineFigures *machine, size_t cpu_index) {
    if (machine->facets & FACET_FREQUENCY && cpu_index < machine->frequency_count)
        return machine->frequencies[cpu_index];
    return (Value){.notes = machine->unread ? machine->unread : NOTE_PENDING};
}

void machine_join_notes(MachineFigures *machine, const MachineFigures *earlier) {
    machine->facets &= earlier->facets;
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        machine->figures[id].notes =
            notes_merge(machine->figures[id].notes, earlier->figures[id].notes);
}

uint64_t machine_hidden_cache(const MachineFigures *machine) {
    const Value size = machine_figure(machine, FIGURE_ARC_SIZE);
    const Value least = machine_figure(machine, FIGURE_ARC_LEAST);
    const double spare = size.number - least.number;
    return !value_missing(size) && !value_missing(least) && spare > 0 && spare < 0x1p63
               ? (uint64_t)spare
               : 0;
}
