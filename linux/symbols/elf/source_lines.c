#include "symbols/elf/source_lines.h"

#if HAVE_LIBDW

#include "base/alloc.h"
#include "symbols/elf/libdw.h"
#include "symbols/elf/split_unit.h"

#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>

enum { NESTING_MAX = 256, NO_HOST = INT32_MAX };

typedef struct {
    Dwarf_Die die;
    uint32_t host; /* The InlinedCall that it is part of. */
    uint32_t depth;
} InlinedCall;

typedef struct {
    Dwarf_Die die;
    bool indexed;
    SplitUnit *split;   /* Or NULL. */
    InlinedCall *calls; /* Each after its host. */
    size_t call_count, call_capacity;
    Symbols call_ranges; /* Each one's rank is its index in `calls`. */
} CompilationUnit;

struct SourceLines {
    const Libdw *dw;
    Dwarf *dwarf, *shared; /* Or NULL. */
    CompilationUnit *units;
    size_t unit_count, unit_capacity;
    Symbols unit_ranges; /* Each one's rank is its index in `units`. */
    SplitSearch search;
};

static void add_ranges(const Libdw *dw, Dwarf_Die *die, size_t rank, Symbols *ranges) {
    Symbol range = {.rank = (uint32_t)rank};
    Dwarf_Addr base = 0;
    /* The linker moves the ranges of code that it discards to address 0. */
    for (ptrdiff_t cursor = 0;
         (cursor = dw->dwarf_ranges(die, cursor, &base, &range.start, &range.end)) > 0;)
        if (range.start)
            symbols_add(ranges, range);
}

/* clang writes no .debug_aranges, which libdw's own search by address needs. */
static void index_units(SourceLines *lines, Dwarf *dwarf) {
    const Libdw *dw = lines->dw;
    Dwarf_Off next = 0;
    size_t header = 0;
    Dwarf_Die die;
    for (Dwarf_Off at = 0; dw->dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
         at = next) {
        if (!dw->dwarf_offdie(dwarf, at + header, &die))
            break;
        add_ranges(dw, &die, lines->unit_count, &lines->unit_ranges);
        RESERVE(lines->units, lines->unit_capacity, lines->unit_count + 1);
        lines->units[lines->unit_count++] = (CompilationUnit){.die = die};
    }
    symbols_sort(&lines->unit_ranges);
}

SourceLines *source_lines_open(const TargetProcess *target, const MappedFile *file) {
    const Libdw *dw = libdw_load();
    if (!dw)
        return NULL;
    SourceLines *lines = alloc_array(1, sizeof *lines);
    lines->dw = dw;
    lines->search = split_search_open(target, file);
    MappedFile alternate = debug_file_open_alternate(target, file);
    const struct rlimit limit = libdw_forbid_opening();
    Dwarf *dwarf = lines->dwarf = dw->dwarf_begin(file->descriptor, DWARF_C_READ);
    if (dwarf && alternate.memory && !alternate.oversized)
        lines->shared = dw->dwarf_begin(alternate.descriptor, DWARF_C_READ);
    if (lines->shared)
        dw->dwarf_setalt(dwarf, lines->shared);
    if (dwarf)
        index_units(lines, dwarf);
    libdw_allow_opening(limit);
    mapped_file_close(&alternate);
    return lines;
}

void source_lines_close(SourceLines *lines) {
    if (!lines)
        return;
    for (size_t i = 0; i < lines->unit_count; i++) {
        split_unit_close(lines->units[i].split);
        free(lines->units[i].calls);
        symbols_free(&lines->units[i].call_ranges);
    }
    split_search_close(&lines->search);
    free(lines->units);
    symbols_free(&lines->unit_ranges);
    lines->dw->dwarf_end(lines->dwarf);
    lines->dw->dwarf_end(lines->shared);
    free(lines);
}

/* Code that was discarded has no range, but what was inlined in it can have one near 0. */
static bool may_hold_code(const Libdw *dw, const CompilationUnit *unit, Dwarf_Die *die, int tag) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    if (tag == DW_TAG_subprogram && unit->split)
        return !split_unit_is_discarded(unit->split, die);
    if (tag == DW_TAG_subprogram)
        return dw->dwarf_ranges(die, 0, &base, &start, &end) <= 0 || start != 0;
    return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

/* dwarf_getscopes() would walk the whole unit for each address. */
static void index_calls(const Libdw *dw, CompilationUnit *unit, Dwarf_Die *parent, uint32_t host,
                        int nesting) {
    Dwarf_Die die;
    for (int result = dw->dwarf_child(parent, &die); result == 0 && nesting < NESTING_MAX;
         result = dw->dwarf_siblingof(&die, &die)) {
        const int tag = dw->dwarf_tag(&die);
        const uint32_t depth = host == NO_HOST ? 1 : unit->calls[host].depth + 1;
        uint32_t inner = tag == DW_TAG_subprogram ? NO_HOST : host;
        if (tag == DW_TAG_inlined_subroutine && depth < INLINE_DEPTH_MAX) {
            inner = (uint32_t)unit->call_count;
            if (unit->split)
                split_unit_add_ranges(unit->split, &die, inner, &unit->call_ranges);
            else
                add_ranges(dw, &die, inner, &unit->call_ranges);
            RESERVE(unit->calls, unit->call_capacity, unit->call_count + 1);
            unit->calls[unit->call_count++] = (InlinedCall){die, host, depth};
        }
        if (may_hold_code(dw, unit, &die, tag))
            index_calls(dw, unit, &die, inner, nesting + 1);
    }
}

static Bytes name_of(const Libdw *dw, Dwarf_Die *die) {
    static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < LENGTH(attributes); i++) {
        Dwarf_Attribute found;
        const char *name =
            dw->dwarf_formstring(dw->dwarf_attr_integrate(die, attributes[i], &found));
        /* In C, a linkage name is an internal alias such as __GI_strlen. */
        const bool mangled = name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
        if (mangled || (name && attributes[i] == DW_AT_name))
            return (Bytes){name, strlen(name)};
    }
    return (Bytes){0};
}

static Dwarf_Word number_of(const Libdw *dw, Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    dw->dwarf_formudata(dw->dwarf_attr_integrate(die, attribute, &found), &number);
    return number;
}

static size_t find_calls(const Libdw *dw, CompilationUnit *unit, uint64_t address,
                         SourceFrame *frames) {
    if (!unit->indexed) {
        unit->indexed = true;
        index_calls(dw, unit, unit->split ? split_unit_root(unit->split) : &unit->die, NO_HOST, 0);
        symbols_sort(&unit->call_ranges);
    }
    const Symbol *range = symbols_find(&unit->call_ranges, address);
    if (!range)
        return 1;
    Dwarf_Files *files = NULL;
    dw->dwarf_getsrcfiles(&unit->die, &files, NULL);
    for (uint32_t index = range->rank; index != NO_HOST; index = unit->calls[index].host) {
        InlinedCall *call = &unit->calls[index];
        frames[call->depth].name = name_of(dw, &call->die);
        SourceFrame *caller = &frames[call->depth - 1];
        caller->file =
            dw->dwarf_filesrc(files, number_of(dw, &call->die, DW_AT_call_file), NULL, NULL);
        caller->line = (int)(number_of(dw, &call->die, DW_AT_call_line) & INT_MAX);
    }
    return unit->calls[range->rank].depth + 1;
}

size_t source_lines_find(SourceLines *lines, uint64_t address, bool inlined,
                         SourceFrame frames[INLINE_DEPTH_MAX]) {
    const Libdw *dw = lines->dw;
    const Symbol *range = symbols_find(&lines->unit_ranges, address);
    if (!range)
        return 1;
    CompilationUnit *unit = &lines->units[range->rank];
    if (inlined && !unit->indexed)
        unit->split = split_unit_open(&lines->search, lines->dwarf, &unit->die);
    const struct rlimit limit = libdw_forbid_opening();
    const size_t count = inlined ? find_calls(dw, unit, address, frames) : 1;
    SourceFrame *innermost = &frames[count - 1];
    Dwarf_Line *line = dw->dwarf_getsrc_die(&unit->die, address);
    innermost->file = line && dw->dwarf_lineno(line, &innermost->line) == 0
                          ? dw->dwarf_linesrc(line, NULL, NULL)
                          : NULL;
    libdw_allow_opening(limit);
    return count;
}

const char *source_lines_directory(SourceLines *lines, uint64_t address) {
    const Libdw *dw = lines->dw;
    const Symbol *range = symbols_find(&lines->unit_ranges, address);
    if (!range)
        return "";
    Dwarf_Attribute found;
    const struct rlimit limit = libdw_forbid_opening();
    const char *directory = dw->dwarf_formstring(
        dw->dwarf_attr_integrate(&lines->units[range->rank].die, DW_AT_comp_dir, &found));
    libdw_allow_opening(limit);
    return directory ? directory : "";
}

Dwarf *source_lines_dwarf(const SourceLines *lines) {
    return lines->dwarf;
}

#endif
