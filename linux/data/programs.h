/* The programs and libraries in which the symbolizer looks for instructions and variables. The most
 * recently used ones stay open. Zero-initialise a Programs. */
#pragma once

#include "stacks/code_cache.h"
#include "symbols/elf/binary.h"
#include "symbols/elf/fields.h"

enum { PROGRAMS_MAX = 64 };

typedef struct {
    const CodeObject *object; /* NULL in a free slot. */
    uint64_t last_used;
    Binary *binary;
    bool has_variables; /* The next two have been read. */
    Symbols variables;
    VariableTypes *types;
    Map function_samples; /* A uint32_t for each, by the function's offset. */
} Program;

typedef struct {
    Program items[PROGRAMS_MAX];
    uint64_t uses;
} Programs;

/* `object` is a file that the process has mapped. The result is valid until the next call. */
Program *programs_find(Programs *programs, const TargetProcess *target, const CodeObject *object);

/* The variable around a link-time address; or NULL. */
const Symbol *program_variable(Program *program, uint64_t address);
