#include "symbols/elf/fields.h"

#if HAVE_LIBDW

#include "base/alloc.h"
#include "base/arena.h"
#include "base/clock.h"
#include "base/map.h"
#include "symbols/elf/libdw.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

enum { NESTING_MAX = 16, DIMENSIONS_MAX = 8, MEMBER_NAME_MAX = 100 };

/* A symbolizer that is silent for much longer is taken to have stalled. */
static const double index_seconds = 1;

struct VariableTypes {
    const Libdw *dw;
    Map variables; /* Their entries, by address. */
    Arena arena;
};

/* 0 unless the variable has a fixed address. */
static Dwarf_Addr address_of(const Libdw *dw, Dwarf_Die *variable) {
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    Dwarf_Addr address = 0;
    if (!dw->dwarf_attr_integrate(variable, DW_AT_location, &location) ||
        location.form == DW_FORM_sec_offset ||
        dw->dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return 0;
    if (operations->atom == DW_OP_addrx &&
        dw->dwarf_getlocation_attr(&location, operations, &indexed) == 0)
        dw->dwarf_formaddr(&indexed, &address);
    return operations->atom == DW_OP_addr ? operations->number : address;
}

static void index_scope(VariableTypes *types, Dwarf_Die *scope, int nesting) {
    const Libdw *dw = types->dw;
    Dwarf_Die die;
    for (int result = dw->dwarf_child(scope, &die); result == 0 && nesting < NESTING_MAX;
         result = dw->dwarf_siblingof(&die, &die)) {
        const int tag = dw->dwarf_tag(&die);
        const Dwarf_Addr address = tag == DW_TAG_variable ? address_of(dw, &die) : 0;
        if (address)
            map_put(&types->variables, address, arena_copy(&types->arena, &die, sizeof die));
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            index_scope(types, &die, nesting + 1);
    }
}

VariableTypes *variable_types_open(const SourceLines *lines) {
    Dwarf *dwarf = lines ? source_lines_dwarf(lines) : NULL;
    if (!dwarf)
        return NULL;
    VariableTypes *types = alloc_array(1, sizeof *types);
    const Libdw *dw = types->dw = libdw_load();
    const double deadline = clock_steady() + index_seconds;
    const struct rlimit limit = libdw_forbid_opening();
    Dwarf_Off next = 0;
    size_t header = 0;
    Dwarf_Die unit;
    for (Dwarf_Off at = 0; clock_steady() < deadline &&
                           dw->dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
         at = next)
        if (dw->dwarf_offdie(dwarf, at + header, &unit))
            index_scope(types, &unit, 0);
    libdw_allow_opening(limit);
    return types;
}

void variable_types_close(VariableTypes *types) {
    if (!types)
        return;
    map_free(&types->variables);
    arena_free(&types->arena);
    free(types);
}

static bool read_number(const Libdw *dw, Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

/* The type of an entry, without its qualifiers and typedefs. Returns its size, or 0. */
static Dwarf_Word type_of(const Libdw *dw, Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    Dwarf_Word size = 0;
    const bool found =
        dw->dwarf_formref_die(dw->dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
        dw->dwarf_peel_type(type, type) == 0 && dw->dwarf_aggregate_size(type, &size) == 0;
    return found ? size : 0;
}

/* This and the next move `type` and `offset` one level in, or return false. */
static bool enter_element(const Libdw *dw, Dwarf_Die *type, uint64_t *offset, Buffer *path) {
    Dwarf_Word lengths[DIMENSIONS_MAX];
    size_t count = 0;
    Dwarf_Die die;
    for (int result = dw->dwarf_child(type, &die); result == 0;
         result = dw->dwarf_siblingof(&die, &die)) {
        Dwarf_Word length = 0;
        if (!read_number(dw, &die, DW_AT_count, &length) &&
            read_number(dw, &die, DW_AT_upper_bound, &length))
            length++;
        if (count == DIMENSIONS_MAX)
            return false;
        lengths[count++] = length;
    }
    const Dwarf_Word element_size = type_of(dw, type, &die);
    for (size_t i = 0; i < count; i++) {
        uint64_t stride = element_size;
        for (size_t inner = i + 1; inner < count; inner++)
            stride *= lengths[inner];
        if (!stride)
            return false;
        buffer_format(path, "[%" PRIu64 "]", *offset / stride);
        *offset %= stride;
    }
    *type = die;
    return count > 0;
}

static bool enter_member(const Libdw *dw, Dwarf_Die *type, uint64_t *offset, Buffer *path) {
    Dwarf_Die member;
    for (int result = dw->dwarf_child(type, &member); result == 0;
         result = dw->dwarf_siblingof(&member, &member)) {
        Dwarf_Word start = 0;
        Dwarf_Word bits = 0;
        Dwarf_Die inner;
        Dwarf_Attribute attribute;
        /* Several bit fields share a byte, so an address does not tell which one was used. */
        if (!read_number(dw, &member, DW_AT_data_member_location, &start) ||
            read_number(dw, &member, DW_AT_bit_size, &bits) || *offset < start ||
            *offset - start >= type_of(dw, &member, &inner))
            continue;
        const char *name =
            dw->dwarf_formstring(dw->dwarf_attr_integrate(&member, DW_AT_name, &attribute));
        /* A reserved name is the inside of a library's type, such as std::atomic. */
        const bool reserved = name && name[0] == '_' && (name[1] == '_' || name[1] == 'M');
        if (name && !reserved)
            buffer_format(path, ".%.*s", MEMBER_NAME_MAX, name);
        *offset -= start;
        *type = inner;
        return true;
    }
    return false;
}

void variable_types_field(const VariableTypes *types, uint64_t variable, uint64_t offset,
                          Buffer *path) {
    Dwarf_Die *entry = types ? map_get(&types->variables, variable) : NULL;
    if (!entry)
        return;
    const Libdw *dw = types->dw;
    const struct rlimit limit = libdw_forbid_opening();
    Dwarf_Die type;
    bool entered = offset < type_of(dw, entry, &type);
    for (int nesting = 0; entered && nesting < NESTING_MAX; nesting++) {
        const int tag = dw->dwarf_tag(&type);
        if (tag == DW_TAG_array_type)
            entered = enter_element(dw, &type, &offset, path);
        else
            entered = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                      enter_member(dw, &type, &offset, path);
    }
    libdw_allow_opening(limit);
}

#endif
