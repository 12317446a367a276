#include "symbols/elf/split_unit.h"

#if HAVE_LIBDW

#include "base/alloc.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>

enum { RANGES_MAX = 65536, LIST_HEADER_SIZE = 8 };

struct SplitUnit {
    const Libdw *dw;
    Dwarf *dwarf;
    Dwarf_Die root;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    Dwarf_Addr base; /* The skeleton's lowest address, from which lists of ranges start. */
    Bytes addresses; /* The unit's part of the program's .debug_addr. */
    /* From DWARF 5, the .dwo file's lists. Before it, the unit's part of the program's. */
    Bytes lists;
};

/* Only a file with a table of addresses can have skeletons, so no other keeps a descriptor. */
SplitSearch split_search_open(const TargetProcess *target, const MappedFile *file) {
    if (!elf_image_section(&file->image, ".debug_addr").size)
        return (SplitSearch){0};
    return (SplitSearch){
        {.user = target->user, .directory = -1, .root = fcntl(target->root, F_DUPFD_CLOEXEC, 0)},
        file->status.st_uid,
        target_directory_of(target, file->descriptor)};
}

void split_search_close(SplitSearch *search) {
    if (search->directory)
        target_process_close(&search->target);
    free(search->directory);
}

/* libdw has unpacked the section if it was compressed. */
static Bytes section_of(const Libdw *dw, Dwarf *dwarf, const char *name) {
    Elf *elf = dw->dwarf_getelf(dwarf);
    size_t names = 0;
    dw->elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = dw->elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *found =
            dw->gelf_getshdr(section, &header) ? dw->elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            found && strcmp(found, name) == 0 ? dw->elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return (Bytes){data->d_buf, data->d_size};
    }
    return (Bytes){0};
}

/* Takes a number of 1, 4 or 8 bytes off the front. Past the end this and the next give 0, which
 * ends a list. */
static uint64_t take_fixed(Bytes *bytes, size_t size) {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    uint8_t byte = 0;
    bytes_item(*bytes, 0, 0, &wide, sizeof wide);
    bytes_item(*bytes, 0, 0, &narrow, sizeof narrow);
    bytes_item(*bytes, 0, 0, &byte, sizeof byte);
    *bytes = bytes_from(*bytes, size);
    return size == sizeof wide ? wide : size == sizeof narrow ? narrow : byte;
}

static uint64_t take_leb128(Bytes *bytes) {
    uint64_t number = 0;
    uint64_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_fixed(bytes, 1);
        number |= (byte & 0x7F) << shift;
    }
    return number;
}

/* An index or an offset as it is written. libdw would check it against sections that it lacks. */
static uint64_t raw_value(const SplitUnit *unit, Dwarf_Attribute *attribute) {
    if (attribute->form == DW_FORM_sec_offset)
        return take_fixed(&(Bytes){(const char *)attribute->valp, unit->offset_size},
                          unit->offset_size);
    Dwarf_Word number = 0;
    return unit->dw->dwarf_formudata(attribute, &number) == 0 ? number : UINT32_MAX;
}

/* DWARF 4 has the attributes of split units as GNU extensions. */
static Dwarf_Attribute *find_attribute(const SplitUnit *unit, Dwarf_Die *die, unsigned standard,
                                       unsigned extension, Dwarf_Attribute *found) {
    return unit->dw->dwarf_attr(die, unit->version >= 5 ? standard : extension, found);
}

static bool open_file(SplitUnit *unit, int descriptor, uint64_t id) {
    const Libdw *dw = unit->dw;
    MappedFile file = mapped_file_open(descriptor);
    const struct rlimit limit = libdw_forbid_opening();
    unit->dwarf = file.memory && !file.oversized ? dw->dwarf_begin(descriptor, DWARF_C_READ) : NULL;
    bool found = false;
    uint8_t type = 0;
    for (Dwarf_CU *each = NULL;
         !found && unit->dwarf &&
         dw->dwarf_get_units(unit->dwarf, each, &each, NULL, &type, &unit->root, NULL) == 0;) {
        uint64_t own = 0;
        dw->dwarf_cu_info(each, NULL, NULL, NULL, NULL, &own, NULL, NULL);
        found = type == DW_UT_split_compile && own == id;
    }
    libdw_allow_opening(limit);
    if (!found)
        dw->dwarf_end(unit->dwarf);
    mapped_file_close(&file);
    return found;
}

/* Reads what the skeleton says of the unit, and returns the paths at which its file may be. */
static StringList read_skeleton(SplitUnit *unit, const SplitSearch *search, Dwarf *dwarf,
                                Dwarf_Die *skeleton, uint64_t *id) {
    const Libdw *dw = unit->dw;
    Dwarf_Attribute found;
    uint8_t type = 0;
    if (dw->dwarf_cu_info(skeleton->cu, &unit->version, &type, NULL, NULL, id, &unit->address_size,
                          &unit->offset_size) != 0 ||
        type != DW_UT_skeleton ||
        !find_attribute(unit, skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &found))
        return (StringList){0};
    unit->addresses = bytes_from(section_of(dw, dwarf, ".debug_addr"), raw_value(unit, &found));
    unit->lists = section_of(dw, dwarf, ".debug_ranges");
    if (dw->dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &found))
        unit->lists = bytes_from(unit->lists, raw_value(unit, &found));
    dw->dwarf_lowpc(skeleton, &unit->base);
    const char *name = dw->dwarf_formstring(
        find_attribute(unit, skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &found));
    const char *directory = dw->dwarf_formstring(dw->dwarf_attr(skeleton, DW_AT_comp_dir, &found));
    return name ? debug_file_split_paths(name, directory ? directory : "", search->directory)
                : (StringList){0};
}

SplitUnit *split_unit_open(const SplitSearch *search, Dwarf *dwarf, Dwarf_Die *skeleton) {
    if (!search->directory)
        return NULL;
    SplitUnit unit = {.dw = libdw_load()};
    uint64_t id = 0;
    const struct rlimit limit = libdw_forbid_opening();
    StringList paths = read_skeleton(&unit, search, dwarf, skeleton, &id);
    libdw_allow_opening(limit);
    bool found = false;
    for (size_t i = 0; i < paths.count && !found; i++)
        found = open_file(
            &unit, target_open_debug_file(&search->target, paths.items[i], search->owner), id);
    string_list_free(&paths);
    if (found && unit.version >= 5)
        unit.lists = section_of(unit.dw, unit.dwarf, ".debug_rnglists.dwo");
    return found ? alloc_copy(&unit, 1, sizeof unit) : NULL;
}

void split_unit_close(SplitUnit *unit) {
    if (unit)
        unit->dw->dwarf_end(unit->dwarf);
    free(unit);
}

Dwarf_Die *split_unit_root(SplitUnit *unit) {
    return &unit->root;
}

static uint64_t address_at(const SplitUnit *unit, uint64_t index) {
    Bytes place = bytes_from(unit->addresses, index * unit->address_size);
    return take_fixed(&place, unit->address_size);
}

/* The linker moves code that it discards to address 0. */
static void add_range(Symbols *ranges, uint32_t rank, uint64_t start, uint64_t end) {
    if (start)
        symbols_add(ranges, (Symbol){.start = start, .end = end, .rank = rank});
}

/* Pairs of offsets. The highest address in the first place sets a new base. */
static void add_old_list(const SplitUnit *unit, Bytes list, uint32_t rank, Symbols *ranges) {
    const uint64_t highest = unit->address_size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    uint64_t base = unit->base;
    for (size_t i = 0; i < RANGES_MAX; i++) {
        const uint64_t start = take_fixed(&list, unit->address_size);
        const uint64_t end = take_fixed(&list, unit->address_size);
        if (!start && !end)
            return;
        if (start == highest)
            base = end;
        else
            add_range(ranges, rank, base + start, base + end);
    }
}

/* A .dwo file is not relocated, so it has none of the entries that hold an address themselves. */
static void add_list(const SplitUnit *unit, Bytes list, uint32_t rank, Symbols *ranges) {
    uint64_t base = unit->base;
    for (size_t i = 0; i < RANGES_MAX; i++) {
        const uint64_t kind = take_fixed(&list, 1);
        const uint64_t first = take_leb128(&list);
        const uint64_t start = address_at(unit, first);
        if (kind == DW_RLE_base_addressx)
            base = start;
        else if (kind == DW_RLE_offset_pair)
            add_range(ranges, rank, base ? base + first : 0, base + take_leb128(&list));
        else if (kind == DW_RLE_startx_length)
            add_range(ranges, rank, start, start + take_leb128(&list));
        else if (kind == DW_RLE_startx_endx)
            add_range(ranges, rank, start, address_at(unit, take_leb128(&list)));
        else
            return;
    }
}

/* After its length and header, the section has the offset of each list from there. */
static Bytes numbered_list(const SplitUnit *unit, uint64_t number) {
    const size_t length_size = unit->offset_size == sizeof(uint64_t) ? 12 : 4;
    const Bytes offsets = bytes_from(unit->lists, length_size + LIST_HEADER_SIZE);
    Bytes place = bytes_from(offsets, number * unit->offset_size);
    return place.size ? bytes_from(offsets, take_fixed(&place, unit->offset_size)) : place;
}

void split_unit_add_ranges(const SplitUnit *unit, Dwarf_Die *die, uint32_t rank, Symbols *ranges) {
    const Libdw *dw = unit->dw;
    Dwarf_Attribute found;
    Dwarf_Attribute length;
    if (dw->dwarf_attr(die, DW_AT_low_pc, &found) && dw->dwarf_attr(die, DW_AT_high_pc, &length)) {
        const uint64_t start = address_at(unit, raw_value(unit, &found));
        const uint64_t size = raw_value(unit, &length);
        if (size != UINT32_MAX)
            add_range(ranges, rank, start, start + size);
    } else if (dw->dwarf_attr(die, DW_AT_ranges, &found)) {
        const uint64_t value = raw_value(unit, &found);
        const Bytes list = found.form == DW_FORM_rnglistx ? numbered_list(unit, value)
                                                          : bytes_from(unit->lists, value);
        if (unit->version >= 5)
            add_list(unit, list, rank, ranges);
        else
            add_old_list(unit, list, rank, ranges);
    }
}

bool split_unit_is_discarded(const SplitUnit *unit, Dwarf_Die *function) {
    Dwarf_Attribute found;
    return unit->dw->dwarf_attr(function, DW_AT_low_pc, &found) &&
           address_at(unit, raw_value(unit, &found)) == 0;
}

#endif
