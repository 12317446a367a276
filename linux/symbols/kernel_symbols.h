/* The kernel's functions, from /proc/kallsyms. A recorder keeps them for as long as it runs, so
 * only their starts and names are stored. Zero-initialise the table. */
#pragma once

#include "base/buffer.h"
#include "symbols/symbols.h"

typedef struct {
    bool read;
    struct KernelFunction *functions;
    size_t count, capacity; /* There are none if their addresses are hidden. */
    Buffer names;
} KernelSymbols;

/* The first call reads the file. */
bool kernel_symbols_find(KernelSymbols *table, uint64_t address, Symbol *found);
