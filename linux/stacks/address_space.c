#include "stacks/address_space.h"

#include "base/alloc.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

static bool ends_by(const void *region, const void *address) {
    return ((const Region *)region)->end <= *(const uint64_t *)address;
}

static size_t first_ending_after(const AddressSpace *space, uint64_t address) {
    return search_place(space->regions, space->count, sizeof(Region), ends_by, &address);
}

bool address_space_map(AddressSpace *space, Region region) {
    const size_t first = first_ending_after(space, region.start);
    size_t after = first;
    while (after < space->count && space->regions[after].start < region.end)
        after++;

    Region pieces[3];
    size_t count = 0;
    if (first < after && space->regions[first].start < region.start) {
        pieces[count] = space->regions[first];
        pieces[count++].end = region.start;
    }
    pieces[count++] = region;
    if (first < after && space->regions[after - 1].end > region.end) {
        pieces[count] = space->regions[after - 1];
        pieces[count].offset += region.end - pieces[count].start;
        pieces[count++].start = region.end;
    }

    const size_t total = space->count - (after - first) + count;
    if (total > REGIONS_MAX) {
        space->count = 0;
        return false;
    }
    RESERVE(space->regions, space->capacity, total);
    memmove(space->regions + first + count, space->regions + after,
            (space->count - after) * sizeof region);
    memcpy(space->regions + first, pieces, count * sizeof region);
    space->count = total;
    return true;
}

void address_space_unmap(AddressSpace *space, uint64_t start, uint64_t end) {
    if (!address_space_map(space, (Region){.start = start, .end = end}))
        return;
    const size_t index = first_ending_after(space, start);
    memmove(space->regions + index, space->regions + index + 1,
            (--space->count - index) * sizeof(Region));
}

bool address_space_has_file(const AddressSpace *space, uint64_t start, uint64_t end) {
    for (size_t i = first_ending_after(space, start);
         i < space->count && space->regions[i].start < end; i++)
        if (space->regions[i].object->kind == OBJECT_FILE)
            return true;
    return false;
}

const Region *address_space_find(const AddressSpace *space, uint64_t address) {
    const size_t index = first_ending_after(space, address);
    return index < space->count && space->regions[index].start <= address ? &space->regions[index]
                                                                          : NULL;
}

void address_space_free(AddressSpace *space) {
    free(space->regions);
    *space = (AddressSpace){0};
}

AddressSpace address_space_copy(const AddressSpace *space) {
    AddressSpace copy = {.count = space->count};
    if (copy.count) {
        RESERVE(copy.regions, copy.capacity, copy.count);
        memcpy(copy.regions, space->regions, copy.count * sizeof *copy.regions);
    }
    return copy;
}
