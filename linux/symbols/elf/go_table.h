/* The table of functions that a 64-bit Go program (1.18 or later) carries for its own runtime, and
 * that stripping therefore leaves. */
#pragma once

#include "symbols/elf/elf_image.h"
#include "symbols/elf/source_lines.h"

typedef struct {
    uint64_t text, function_count; /* No functions if it is not such a program. */
    uint8_t quantum;               /* The unit of instructions' sizes. */
    Bytes names, units, files, values, functions;
    const struct GoLayout *layout;
    Bytes inline_trees; /* Empty if they were not found. */
} GoTable;

typedef struct {
    uint64_t start;
    SourceFrame frames[INLINE_DEPTH_MAX]; /* The function, and then what is inlined in it. */
    size_t frame_count;
    bool frameless; /* At this instruction it has put nothing on the stack. */
    bool switches_stacks;
} GoFunction;

GoTable go_table_parse(const ElfImage *image);
bool go_table_find(const GoTable *table, uint64_t address, GoFunction *found);
