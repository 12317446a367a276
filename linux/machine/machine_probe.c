#include "machine/machine_probe.h"

#include "machine/machine_scan.h"

#include <stdlib.h>

typedef struct {
    Probe probe;
    MachineScan scan;
} MachineProbe;

static void want(Probe *probe, Draft *draft) {
    machine_scan_want(&((MachineProbe *)probe)->scan, draft->procfs, draft->needs.facets,
                      &draft->snapshot.system);
}

static void collect(Probe *probe, Draft *draft) {
    machine_scan_refresh(&((MachineProbe *)probe)->scan, draft->procfs, &draft->snapshot.system);
}

static size_t descriptors(const Probe *probe) {
    return machine_scan_descriptors(&((const MachineProbe *)probe)->scan);
}

static void close_probe(Probe *probe, Draft *draft) {
    (void)draft;
    machine_scan_free(&((MachineProbe *)probe)->scan);
    free(probe);
}

Probe *machine_probe_open(void) {
    static const ProbeKind kind = {
        .want = want, .collect = collect, .descriptors = descriptors, .close = close_probe};
    MachineProbe *machine = alloc_array(1, sizeof *machine);
    machine->probe.kind = &kind;
    machine_scan_init(&machine->scan);
    return &machine->probe;
}
