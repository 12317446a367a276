#include "data/programs.h"

static void close_program(Program *program) {
    variable_types_close(program->types);
    symbols_free(&program->variables);
    map_free_values(&program->function_samples);
    binary_free(program->binary);
    *program = (Program){0};
}

Program *programs_find(Programs *programs, const TargetProcess *target, const CodeObject *object) {
    Program *found = programs->items;
    for (size_t i = 1; i < PROGRAMS_MAX && found->object != object; i++) {
        Program *each = &programs->items[i];
        if (each->object == object || each->last_used < found->last_used)
            found = each;
    }
    if (found->object != object || binary_is_overwritten(found->binary)) {
        close_program(found);
        found->object = object;
        found->binary =
            binary_load(target, object->path, object->identity, (BinaryParts){.lines = true});
    }
    found->last_used = ++programs->uses;
    return found;
}

const Symbol *program_variable(Program *program, uint64_t address) {
    if (!program->has_variables) {
        program->has_variables = true;
        elf_image_variables(&program->binary->file.image, &program->variables);
        elf_image_variables(&program->binary->debug.image, &program->variables);
        symbols_sort(&program->variables);
    }
    const Symbol *variable = symbols_find(&program->variables, address);
    if (variable && !program->types)
        program->types = variable_types_open(program->binary->lines);
    return variable;
}
