/* Named address ranges, from an ELF file, a perf map or the kernel. Zero-initialise a table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SYMBOLS_MAX = 4000000 };

typedef struct {
    uint64_t start, end;
    const char *name; /* In the parsed input. It ends at a NUL or after `name_length` bytes. */
    uint32_t name_length;
    uint32_t rank;  /* Where several cover an address, the highest wins. */
    bool unsized;   /* It ends where the next one starts, if that is before `end`. */
    uint64_t reach; /* The highest end of this and all before it, which symbols_sort() sets. */
} Symbol;

typedef struct {
    Symbol *items;
    size_t count, capacity;
} Symbols;

/* Ignores an empty range, and any symbol past SYMBOLS_MAX. */
void symbols_add(Symbols *symbols, Symbol symbol);
void symbols_sort(Symbols *symbols);
/* The table must be sorted. NULL if nothing covers the address. */
const Symbol *symbols_find(const Symbols *symbols, uint64_t address);
void symbols_free(Symbols *symbols);
