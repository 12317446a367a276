#include "stacks/runtime_search.h"

/* Returns false if the symbolizer must be awaited. */
static bool try_region(CodeCache *code, CodeObject *jit, const Region *region) {
    CodeObject *file = code_version(code, region->object, region->mapped_at, jit->process);
    if (!file || !code_describe(code, file, region->offset, jit->process))
        return false;
    if (!file->description.size)
        return true;
    const RuntimeReader *reader = runtime_reader(jit->runtime);
    RuntimeProcess *process = runtime_process_new(reader, &code->runtimes[jit->runtime], jit);
    process->file = file;
    process->description =
        (Bytes){arena_copy(&jit->table.arena, file->description.data, file->description.size),
                file->description.size};
    process->bias = region->start - region->offset - file->link_shift;
    process->state = reader->open(process, process->description, process->bias);
    jit->reading = process;
    return true;
}

void runtime_search_early(CodeCache *code, const InitialMap *initial) {
    for (size_t i = 0; i < initial->space.count; i++) {
        const Region *region = &initial->space.regions[i];
        if (runtime_reader(region->object->runtime))
            code_describe(code, region->object, region->offset, initial->process);
    }
}

bool runtime_search(CodeCache *code, CodeObject *jit, MemoryMap *map) {
    if (jit->reading || jit->searched || !runtime_reader(jit->runtime))
        return true;
    memory_map_request_initial(map, code);
    if (map->initial->state == MAPS_ASKED)
        return false;
    const AddressSpace *const spaces[] = {&map->recorded, &map->initial->space};
    for (size_t i = 0; i < LENGTH(spaces); i++)
        for (size_t j = 0; j < spaces[i]->count && !jit->reading; j++)
            if (spaces[i]->regions[j].object->runtime == jit->runtime &&
                !try_region(code, jit, &spaces[i]->regions[j]))
                return false;
    jit->searched = true;
    return true;
}
