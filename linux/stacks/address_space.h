/* Which object each address of a process shows. Zero-initialise an AddressSpace. */
#pragma once

#include "stacks/code_cache.h"

enum { REGIONS_MAX = 16384 };

typedef struct {
    uint64_t start, end, offset;
    CodeObject *object;
    uint64_t mapped_at; /* As in its Mapping. */
} Region;

typedef struct {
    Region *regions; /* In order, and none overlaps another. */
    size_t count, capacity;
} AddressSpace;

/* The region replaces what it overlaps, as mmap() does. Past REGIONS_MAX it returns false and
 * forgets every region, since one that is out of date would give wrong names. */
bool address_space_map(AddressSpace *space, Region region);
/* Removes the regions that overlap the range, or those parts of them. */
void address_space_unmap(AddressSpace *space, uint64_t start, uint64_t end);
/* Whether a file is mapped anywhere in the range. */
bool address_space_has_file(const AddressSpace *space, uint64_t start, uint64_t end);
/* NULL if nothing is mapped there. */
const Region *address_space_find(const AddressSpace *space, uint64_t address);
AddressSpace address_space_copy(const AddressSpace *space);
void address_space_free(AddressSpace *space);
