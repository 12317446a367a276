#include "data/regions.h"

#include "base/clock.h"

enum { BSS_REGIONS_MAX = 4 };

static const double reread_seconds = 0.5;

/* A CodeCache has one object for all memory without a file. */
static CodeObject heap = {.kind = OBJECT_OPAQUE, .path = "[heap]"};
static CodeObject stack = {.kind = OBJECT_OPAQUE, .path = "[stack]"};

static CodeObject *object_of(CodeCache *objects, const Mapping *mapping) {
    CodeObject *const named[] = {&heap, &stack};
    for (size_t i = 0; i < LENGTH(named); i++)
        if (mapping->path_length == strlen(named[i]->path) &&
            memcmp(mapping->path, named[i]->path, mapping->path_length) == 0)
            return named[i];
    CodeObject *object = code_object(objects, mapping);
    /* Only files that hold code are opened. */
    object->shown |= !mapping->is_data;
    return object;
}

void data_regions_add(DataRegions *regions, CodeCache *objects, const Mapping *mapping) {
    Region region = {mapping->start, mapping->end, mapping->offset, object_of(objects, mapping),
                     mapping->start};
    const uint64_t ends[] = {region.start, region.end - 1};
    uint64_t largest = 0;
    for (size_t i = 0; i < LENGTH(ends); i++) {
        const Region *old = address_space_find(&regions->space, ends[i]);
        if (old && old->object == region.object && old->start >= region.start &&
            old->end <= region.end && old->end - old->start > largest) {
            largest = old->end - old->start;
            region.mapped_at = old->mapped_at;
        }
    }
    address_space_map(&regions->space, region);
}

const Region *data_regions_find(DataRegions *regions, CodeCache *objects,
                                const TargetProcess *target, uint64_t address) {
    const AddressSpace *space = &regions->space;
    const Region *found = address_space_find(space, address);
    if (found || clock_steady() < regions->read_due)
        return found;
    Buffer maps = {0};
    target_process_read_all_maps(target, &maps);
    Mapping mapping;
    /* The records are of the sample's time, and the file is later, so it only fills gaps. */
    for (const char *text = buffer_text(&maps); mapping_next_any(&text, &mapping);)
        if (!address_space_find(space, mapping.start) ||
            !address_space_find(space, mapping.end - 1))
            data_regions_add(regions, objects, &mapping);
    buffer_free(&maps);
    regions->read_due = clock_steady() + reread_seconds;
    return address_space_find(space, address);
}

DataKind data_region_kind(const Region *region) {
    if (region->object == &heap)
        return DATA_HEAP;
    if (region->object == &stack)
        return DATA_STACK;
    return region->object->kind == OBJECT_FILE ? DATA_FILE : DATA_ANONYMOUS;
}

const Region *data_regions_program(const DataRegions *regions, const Region *region) {
    const Region *lowest = regions->space.regions;
    /* Variables that start as zero are in anonymous memory right after the file. */
    for (int i = 0; i < BSS_REGIONS_MAX && region->object->kind != OBJECT_FILE && region > lowest &&
                    region[-1].end == region->start;
         i++)
        region--;
    if (region->object->kind != OBJECT_FILE || !region->object->shown)
        return NULL;
    while (region > lowest && region[-1].object == region->object)
        region--;
    return region->offset == 0 ? region : NULL;
}
