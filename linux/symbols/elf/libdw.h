/* libdw, loaded on first use. Only its readers are used: its dwfl layer searches for files and asks
 * debuginfod. A hostile file can crash or stall it, so only the symbolizer calls it. */
#pragma once

#if HAVE_LIBDW

#include "base/library.h"

#include <elfutils/libdw.h>
#include <sys/resource.h>

/* clang-format off */
#define LIBDW_FUNCTIONS(EACH) \
    EACH(elf_version) EACH(elf_memory) EACH(dwarf_begin) EACH(dwarf_setalt) EACH(dwarf_nextcu) \
    EACH(dwarf_offdie) EACH(dwarf_ranges) EACH(dwarf_getsrc_die) EACH(dwarf_linesrc) \
    EACH(dwarf_lineno) EACH(dwarf_child) EACH(dwarf_siblingof) EACH(dwarf_tag) \
    EACH(dwarf_attr_integrate) EACH(dwarf_formstring) EACH(dwarf_formudata) \
    EACH(dwarf_getsrcfiles) EACH(dwarf_filesrc) EACH(dwarf_getcfi) EACH(dwarf_getcfi_elf) \
    EACH(dwarf_cfi_addrframe) EACH(dwarf_frame_info) EACH(dwarf_frame_cfa) \
    EACH(dwarf_frame_register) EACH(dwarf_end) EACH(dwarf_cfi_end) EACH(elf_end) \
    EACH(dwarf_getlocation) EACH(dwarf_getlocation_attr) EACH(dwarf_formaddr) \
    EACH(dwarf_formref_die) EACH(dwarf_peel_type) EACH(dwarf_aggregate_size) \
    EACH(dwarf_attr) EACH(dwarf_cu_info) EACH(dwarf_get_units) EACH(dwarf_lowpc) \
    EACH(dwarf_getelf) EACH(elf_getshdrstrndx) EACH(elf_nextscn) EACH(gelf_getshdr) \
    EACH(elf_strptr) EACH(elf_getdata)
/* clang-format on */

typedef struct {
    LIBDW_FUNCTIONS(LIBRARY_MEMBER)
} Libdw;

/* NULL if it is not installed. */
const Libdw *libdw_load(void);

/* Bracket every call that reads DWARF. libdw opens whatever path a file gives for its alternate or
 * split debug information, and has no switch for that. */
struct rlimit libdw_forbid_opening(void);
void libdw_allow_opening(struct rlimit limit);

#endif
