#include "stacks/layout.h"

#include "base/alloc.h"

#include <stdlib.h>

static void release_program(Program *program) {
    if (--program->holders)
        return;
    address_space_free(&program->initial);
    free(program);
}

Layout *layout_hold(Layout *layout) {
    layout->holders++;
    return layout;
}

void layout_release(Layout *layout) {
    if (!layout || --layout->holders)
        return;
    release_program(layout->program);
    address_space_free(&layout->recorded);
    free(layout);
}

void layout_end(Layout **owner) {
    if (*owner && (*owner)->program->current == owner)
        (*owner)->program->current = NULL;
    layout_release(*owner);
    *owner = NULL;
}

void layout_start(Layout **owner, SubjectKey process, MapsState state) {
    Program *old = *owner ? (*owner)->program : NULL;
    /* Maps that come after an exec could be either program's. */
    if (*owner && old->current == owner && state == MAPS_NEEDLESS && old->state < MAPS_READ)
        old->state = MAPS_MISSING;
    layout_end(owner);
    Program *program = alloc_array(1, sizeof *program);
    *program = (Program){.holders = 1, .process = process, .state = state, .current = owner};
    *owner = alloc_array(1, sizeof **owner);
    **owner = (Layout){.holders = 1, .program = program};
}

static bool add_mapping(AddressSpace *space, Code *code, const Mapping *mapping) {
    Object *object = code_object(code, mapping);
    const uint64_t offset = object->kind == OBJECT_FILE   ? mapping->offset
                            : object->kind == OBJECT_VDSO ? 0
                                                          : mapping->start;
    if (address_space_map(space,
                          (Region){mapping->start, mapping->end, offset, object, mapping->time}))
        return true;
    code->caveats |= CAVEAT_TOO_MUCH;
    return false;
}

void layout_map(Layout **owner, Code *code, const Mapping *mapping) {
    Layout *shared = *owner;
    if (shared->holders > 1) {
        shared->holders--;
        shared->program->holders++;
        *owner = alloc_array(1, sizeof **owner);
        **owner = (Layout){1, address_space_copy(&shared->recorded), shared->program};
    }
    if (!add_mapping(&(*owner)->recorded, code, mapping))
        layout_start(owner, shared->program->process, MAPS_NEEDLESS);
}

void layout_want_maps(Layout *layout, Code *code) {
    Program *program = layout->program;
    if (program->state != MAPS_UNASKED)
        return;
    program->state = MAPS_ASKED;
    program->holders++;
    errand_queue_push(&code->wanted, (Errand){TOPIC_MAPS, program->process, NULL, NULL, program});
}

void layout_take_maps(Program *program, Code *code, const char *maps) {
    if (program->state == MAPS_ASKED) {
        program->state = *maps ? MAPS_READ : MAPS_MISSING;
        Mapping mapping;
        /* What was mapped after sampling began is not what the samples before it fell in. */
        while (mapping_next(&maps, &mapping))
            if (!program->current ||
                !address_space_find(&(*program->current)->recorded, mapping.start) ||
                !address_space_find(&(*program->current)->recorded, mapping.end - 1))
                add_mapping(&program->initial, code, &mapping);
    }
    release_program(program);
}

bool layout_find(Layout *layout, Code *code, uint64_t address, const Region **region) {
    *region = address_space_find(&layout->recorded, address);
    if (*region)
        return true;
    layout_want_maps(layout, code);
    *region = address_space_find(&layout->program->initial, address);
    return layout->program->state != MAPS_ASKED;
}

Runtime layout_runtime(const Layout *layout) {
    const AddressSpace *const spaces[] = {&layout->recorded, &layout->program->initial};
    Runtime found = RUNTIME_NONE;
    for (size_t i = 0; i < LENGTH(spaces); i++) {
        for (size_t j = 0; j < spaces[i]->count; j++) {
            const Runtime runtime = spaces[i]->regions[j].object->runtime;
            found = runtime && (!found || runtime < found) ? runtime : found;
        }
    }
    return found;
}
