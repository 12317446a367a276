#include "symbols/elf/function_index.h"

#include "base/alloc.h"
#include "base/search.h"
#include "symbols/elf/routine_extent.h"

#include <assert.h>
#include <stdlib.h>

/* Bounds one search among functions that overlap. */
enum { CANDIDATES_MAX = 4096 };

typedef struct IndexEntry {
    uint32_t start;
    uint32_t reach; /* The highest end of the sized functions up to this one. */
    uint32_t place; /* Its index in its table, times INDEXED_TABLES_MAX, plus the table's. */
} IndexEntry;

void function_index_add(FunctionIndex *index, const ElfImage *image) {
    assert(!index->built && index->table_count + 2 <= INDEXED_TABLES_MAX);
    index->tables[index->table_count++] = elf_image_symbol_table(image, SHT_SYMTAB);
    index->tables[index->table_count++] = elf_image_symbol_table(image, SHT_DYNSYM);
}

static int compare_entries(const void *a, const void *b) {
    const IndexEntry *left = a;
    const IndexEntry *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

static uint64_t first_code_address(const ElfImage *image) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return segment.p_vaddr;
    }
    return 0;
}

/* Functions that end more than 4 GiB after the first are left out. */
static void build(FunctionIndex *index) {
    size_t capacity = 0;
    index->built = true;
    index->base = index->table_count ? first_code_address(index->tables->image) : 0;
    for (size_t table = 0; table < index->table_count; table++) {
        for (size_t i = 0; i < index->tables[table].count; i++) {
            Symbol symbol;
            if (!elf_image_function(&index->tables[table], i, &symbol) ||
                symbol.start < index->base || symbol.end - index->base > UINT32_MAX)
                continue;
            RESERVE(index->entries, capacity, index->count + 1);
            index->entries[index->count++] =
                (IndexEntry){(uint32_t)(symbol.start - index->base),
                             symbol.unsized ? 0 : (uint32_t)(symbol.end - index->base),
                             (uint32_t)(i * INDEXED_TABLES_MAX + table)};
        }
    }
    if (!index->count)
        return;
    IndexEntry *entries = index->entries =
        alloc_resize(index->entries, index->count, sizeof *entries);
    qsort(entries, index->count, sizeof *entries, compare_entries);
    for (size_t i = 1; i < index->count; i++)
        if (entries[i].reach < entries[i - 1].reach)
            entries[i].reach = entries[i - 1].reach;
}

static bool starts_by(const void *entry, const void *offset) {
    return ((const IndexEntry *)entry)->start <= *(const uint64_t *)offset;
}

bool function_index_find(FunctionIndex *index, uint64_t address, Symbol *found) {
    if (!index->built)
        build(index);
    const IndexEntry *entries = index->entries;
    const uint64_t offset = address - index->base;
    const size_t after = search_place(entries, index->count, sizeof *entries, starts_by, &offset);
    bool any = false;
    for (size_t i = after; i > 0 && after - i < CANDIDATES_MAX; i--) {
        const IndexEntry *entry = &entries[i - 1];
        const ElfSymbolTable *table = &index->tables[entry->place % INDEXED_TABLES_MAX];
        const bool nearest = entry->start == entries[after - 1].start;
        if (!nearest && entry->reach <= offset)
            break;
        Symbol symbol;
        if (!elf_image_function(table, entry->place / INDEXED_TABLES_MAX, &symbol) ||
            address < symbol.start || address >= symbol.end || (any && symbol.rank <= found->rank))
            continue;
        /* One with no size ends at the next. Among exports, that may be many functions away. */
        if (symbol.unsized &&
            (!nearest || (table->dynamic && !routine_covers(table->image, symbol.start, address))))
            continue;
        *found = symbol;
        any = true;
    }
    return any;
}

size_t function_index_bytes(const FunctionIndex *index) {
    return index->count * sizeof(IndexEntry);
}

void function_index_drop(FunctionIndex *index) {
    free(index->entries);
    index->entries = NULL;
    index->count = 0;
    index->built = false;
}
