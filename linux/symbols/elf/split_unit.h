/* The part of a compilation unit that -gsplit-dwarf leaves in a .dwo file. libdw joins that to its
 * skeleton only if it may open the file itself, so the addresses of its entries are decoded here.
 */
#pragma once

#if HAVE_LIBDW

#include "symbols/elf/debug_file.h"
#include "symbols/elf/libdw.h"

/* What it takes to open the .dwo files of a program, even after its process has ended. */
typedef struct {
    TargetProcess target; /* It has only a user and a root. */
    uid_t owner;
    char *directory; /* Of the file with the skeletons; NULL if it can have none. */
} SplitSearch;

SplitSearch split_search_open(const TargetProcess *target, const MappedFile *file);
void split_search_close(SplitSearch *search);

typedef struct SplitUnit SplitUnit;

/* NULL unless `skeleton`, a unit of `dwarf`, is one, and a file has a unit with its ID. */
SplitUnit *split_unit_open(const SplitSearch *search, Dwarf *dwarf, Dwarf_Die *skeleton);
/* It accepts NULL. */
void split_unit_close(SplitUnit *unit);

Dwarf_Die *split_unit_root(SplitUnit *unit);
/* Adds the link-time addresses of an entry of the unit, each range with that rank. */
void split_unit_add_ranges(const SplitUnit *unit, Dwarf_Die *die, uint32_t rank, Symbols *ranges);
/* Whether the linker has left a function out. */
bool split_unit_is_discarded(const SplitUnit *unit, Dwarf_Die *function);

#endif
