/* The functions of a program's symbol tables, by address. It takes 12 bytes for each, and reads the
 * rest from the tables. Zero-initialise a FunctionIndex. */
#pragma once

#include "symbols/elf/elf_image.h"

enum { INDEXED_TABLES_MAX = 4 };

typedef struct {
    ElfSymbolTable tables[INDEXED_TABLES_MAX];
    size_t table_count;
    bool built;
    uint64_t base; /* The entries' addresses count from here. */
    struct IndexEntry *entries;
    size_t count;
} FunctionIndex;

/* Adds both tables of an image, which must stay in place. The first is that of the program. */
void function_index_add(FunctionIndex *index, const ElfImage *image);

/* Finds the function around a link-time address. The first call sorts the tables. */
bool function_index_find(FunctionIndex *index, uint64_t address, Symbol *found);

size_t function_index_bytes(const FunctionIndex *index);
/* Frees its memory. It can still be searched, and then sorts the tables again. */
void function_index_drop(FunctionIndex *index);
