#include "stacks/memory_map.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { REPLACEMENTS_MAX = 16 };

static void release_initial(InitialMap *initial) {
    if (--initial->references)
        return;
    address_space_free(&initial->space);
    free(initial);
}

MemoryMap *memory_map_hold(MemoryMap *map) {
    map->references++;
    return map;
}

void memory_map_release(MemoryMap *map) {
    if (!map || --map->references)
        return;
    release_initial(map->initial);
    address_space_free(&map->recorded);
    free(map);
}

void memory_map_end(MemoryMap **owner) {
    if (*owner && (*owner)->initial->current == owner)
        (*owner)->initial->current = NULL;
    memory_map_release(*owner);
    *owner = NULL;
}

void memory_map_start(MemoryMap **owner, ProgramKey process, MapsState state) {
    InitialMap *old = *owner ? (*owner)->initial : NULL;
    /* Maps that come after an exec could be either program's. */
    if (*owner && old->current == owner && state == MAPS_NEEDLESS && old->state < MAPS_READ)
        old->state = MAPS_MISSING;
    memory_map_end(owner);
    InitialMap *initial = alloc_array(1, sizeof *initial);
    *initial = (InitialMap){.references = 1, .process = process, .state = state, .current = owner};
    *owner = alloc_array(1, sizeof **owner);
    **owner = (MemoryMap){.references = 1, .initial = initial};
}

static bool add_mapping(AddressSpace *space, CodeCache *code, const Mapping *mapping) {
    CodeObject *object = code_object(code, mapping);
    const uint64_t offset = object->kind == OBJECT_FILE   ? mapping->offset
                            : object->kind == OBJECT_VDSO ? 0
                                                          : mapping->start;
    if (address_space_map(space,
                          (Region){mapping->start, mapping->end, offset, object, mapping->time}))
        return true;
    code->notices |= NOTICE_TOO_MUCH;
    return false;
}

/* A copy of a file's code is reported when it is mapped, and again when its protection changes. A
 * JIT compiler that reuses the addresses of an unloaded library may do that without end. */
static bool may_be_moved_text(const MemoryMap *map, const Mapping *mapping) {
    return mapping_is_anonymous(mapping) && map->replaced.count < REPLACEMENTS_MAX &&
           ((mapping->start < map->replaced.end && map->replaced.start < mapping->end) ||
            address_space_has_file(&map->recorded, mapping->start, mapping->end) ||
            address_space_has_file(&map->initial->space, mapping->start, mapping->end));
}

/* Leaves the range to a new reading of /proc/PID/maps, in which the symbolizer finds moved code. */
static void read_again(MemoryMap **owner, ProgramKey process, const Mapping *mapping) {
    const ReplacedCode replaced = {mapping->start, mapping->end, (*owner)->replaced.count + 1};
    AddressSpace recorded = address_space_copy(&(*owner)->recorded);
    address_space_unmap(&recorded, mapping->start, mapping->end);
    memory_map_start(owner, process, MAPS_UNASKED);
    (*owner)->recorded = recorded;
    (*owner)->replaced = replaced;
}

void memory_map_add(MemoryMap **owner, ProgramKey process, CodeCache *code,
                    const Mapping *mapping) {
    MemoryMap *shared = *owner;
    if (may_be_moved_text(shared, mapping)) {
        read_again(owner, process, mapping);
        return;
    }
    if (shared->references > 1) {
        shared->references--;
        shared->initial->references++;
        *owner = alloc_array(1, sizeof **owner);
        **owner = (MemoryMap){1, address_space_copy(&shared->recorded), shared->initial,
                              shared->replaced};
    }
    if (!add_mapping(&(*owner)->recorded, code, mapping))
        memory_map_start(owner, process, MAPS_NEEDLESS);
}

void memory_map_request_initial(MemoryMap *map, CodeCache *code) {
    InitialMap *initial = map->initial;
    if (initial->state != MAPS_UNASKED)
        return;
    initial->state = MAPS_ASKED;
    initial->references++;
    request_queue_push(&code->wanted,
                       (PendingRequest){REQUEST_MAPS, initial->process, .initial = initial});
}

void memory_map_take_initial(InitialMap *initial, CodeCache *code, const char *maps) {
    if (initial->state == MAPS_ASKED) {
        initial->state = *maps ? MAPS_READ : MAPS_MISSING;
        Mapping mapping;
        /* What was mapped after sampling began is not what the samples before it fell in. */
        while (mapping_next(&maps, &mapping))
            if (!initial->current ||
                !address_space_find(&(*initial->current)->recorded, mapping.start) ||
                !address_space_find(&(*initial->current)->recorded, mapping.end - 1))
                add_mapping(&initial->space, code, &mapping);
    }
    release_initial(initial);
}

bool memory_map_find(MemoryMap *map, CodeCache *code, uint64_t address, const Region **region) {
    *region = address_space_find(&map->recorded, address);
    if (*region)
        return true;
    memory_map_request_initial(map, code);
    *region = address_space_find(&map->initial->space, address);
    return map->initial->state != MAPS_ASKED;
}

/* Counts through the recorded regions and then the initial ones. NULL past the last. */
static CodeObject *object_at(const MemoryMap *map, size_t index) {
    const AddressSpace *initial = &map->initial->space;
    if (index < map->recorded.count)
        return map->recorded.regions[index].object;
    index -= map->recorded.count;
    return index < initial->count ? initial->regions[index].object : NULL;
}

Runtime memory_map_runtime(const MemoryMap *map) {
    Runtime found = RUNTIME_NONE;
    const CodeObject *object = NULL;
    for (size_t i = 0; (object = object_at(map, i)); i++)
        if (object->runtime && (!found || object->runtime < found))
            found = object->runtime;
    return found;
}

void memory_map_mark(const MemoryMap *map, const CodeCache *code) {
    for (size_t i = 0; object_at(map, i); i++)
        code_mark(code, object_at(map, i));
}
