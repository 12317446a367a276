/* The members and elements of global variables, from a file's DWARF. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf/source_lines.h"

typedef struct VariableTypes VariableTypes;

/* Indexes the variables for at most a second. NULL if `lines` is NULL, or has no DWARF. */
VariableTypes *variable_types_open(const SourceLines *lines);
/* It accepts NULL. */
void variable_types_close(VariableTypes *types);

/* Appends the path to a byte of the variable at a link-time address, such as "[3].next". It appends
 * nothing if `types` is NULL or lacks the variable. */
void variable_types_field(const VariableTypes *types, uint64_t variable, uint64_t offset,
                          Buffer *path);
