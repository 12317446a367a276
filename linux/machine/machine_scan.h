/* Reads the facets that are wanted, and no others, into a System's MachineFigures. */
#pragma once

#include "machine/traffic.h"

typedef struct {
    Traffic disks, network;
    int descriptors[8 * sizeof(Facets)]; /* Of the files that are kept open; or -1. */
    Value *frequencies;
    size_t frequency_capacity;
    double battery_due; /* Steady clock. */
} MachineScan;

void machine_scan_init(MachineScan *scan);
/* Reads the newly wanted facets at once, and closes the files of those that are no longer wanted.
 */
void machine_scan_want(MachineScan *scan, Procfs *procfs, Facets facets, System *system);
/* Reads the wanted facets again. */
void machine_scan_refresh(MachineScan *scan, Procfs *procfs, System *system);
/* The number of descriptors that it keeps open. */
size_t machine_scan_descriptors(const MachineScan *scan);
void machine_scan_free(MachineScan *scan);
