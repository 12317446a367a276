/* All that one process has mapped, code and data, as the symbolizer knows it: from the records of
 * the rings, and from /proc/PID/maps where those leave a gap. Zero-initialise a DataRegions. */
#pragma once

#include "stacks/address_space.h"
#include "symbols/target_process.h"

typedef struct {
    /* The `mapped_at` of anonymous memory is the address that it is named by, which stays the same
     * when the kernel merges it with a new neighbour. */
    AddressSpace space;
    double read_due; /* When /proc/PID/maps may be read again. */
} DataRegions;

void data_regions_add(DataRegions *regions, CodeCache *objects, const Mapping *mapping);

/* NULL if nothing is known to be mapped there. It is valid until the next call. */
const Region *data_regions_find(DataRegions *regions, CodeCache *objects,
                                const TargetProcess *target, uint64_t address);

DataKind data_region_kind(const Region *region);

/* The first region of the program or library whose variables may be in `region`; or NULL. */
const Region *data_regions_program(const DataRegions *regions, const Region *region);
