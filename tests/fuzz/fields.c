/* The types of a program's variables. Damaged DWARF can crash libdw, which the symbolizer survives,
 * so the input is turned into entries that are well encoded and may say anything: types that
 * contain themselves, sizes that overflow, and members outside their structure. */
#include "fuzz.h"

#include "symbols/elf/fields.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ENTRIES_MAX = 256,
    FIRST_ENTRY_AT = 13,
    ENTRY_SIZE = 17,
    ADDRESS = 0x1000,
    PATH_LENGTH_MAX = 4096
};

/* Four bytes of the input. Its number is `digits << shift`. */
typedef struct {
    uint8_t kind, type, digits, shift;
} FuzzedEntry;

/* Each entry has a name, a type and one more attribute, which holds its number. The first kind
 * ends a list of children. */
static const struct {
    uint8_t tag, has_children, attribute;
} kinds[] = {
    {0, false, 0},
    {DW_TAG_variable, false, DW_AT_location},
    {DW_TAG_base_type, false, DW_AT_byte_size},
    {DW_TAG_structure_type, true, DW_AT_byte_size},
    {DW_TAG_member, false, DW_AT_data_member_location},
    {DW_TAG_array_type, true, DW_AT_decl_line},
    {DW_TAG_subrange_type, false, DW_AT_count},
    {DW_TAG_subrange_type, false, DW_AT_upper_bound},
    {DW_TAG_typedef, false, DW_AT_decl_line},
    {DW_TAG_class_type, true, DW_AT_byte_size},
    {DW_TAG_union_type, true, DW_AT_byte_size},
    {DW_TAG_member, false, DW_AT_bit_size},
    {DW_TAG_array_type, true, DW_AT_byte_size},
    {DW_TAG_namespace, true, DW_AT_decl_line},
};

#define ADD(buffer, type, ...)                                                                     \
    buffer_append(buffer, (const char *)(const type[]){__VA_ARGS__},                               \
                  sizeof((const type[]){__VA_ARGS__}))

static uint64_t number_of(FuzzedEntry entry) {
    return (uint64_t)entry.digits << entry.shift % 64;
}

static void add_abbreviations(Buffer *out) {
    for (size_t i = 1; i < LENGTH(kinds); i++)
        ADD(out, uint8_t, (uint8_t)i, kinds[i].tag, kinds[i].has_children, DW_AT_name,
            DW_FORM_string, DW_AT_type, DW_FORM_ref4, kinds[i].attribute,
            kinds[i].tag == DW_TAG_variable ? DW_FORM_exprloc : DW_FORM_data8, 0, 0);
    ADD(out, uint8_t, LENGTH(kinds), DW_TAG_compile_unit, true, DW_AT_language, DW_FORM_data1, 0, 0,
        0);
}

/* The variable that is entry number N is at ADDRESS + N. A shorter name makes room for that. */
static void add_unit(const FuzzedEntry *entries, size_t count, Buffer *out) {
    uint32_t offsets[ENTRIES_MAX + 1] = {FIRST_ENTRY_AT};
    for (size_t i = 0; i < count; i++)
        offsets[i + 1] = offsets[i] + (entries[i].kind % LENGTH(kinds) ? ENTRY_SIZE : 1);
    ADD(out, uint32_t, offsets[count] + 1 - (uint32_t)sizeof(uint32_t));
    ADD(out, uint16_t, 4);
    ADD(out, uint32_t, 0);
    ADD(out, uint8_t, sizeof(uint64_t), LENGTH(kinds), DW_LANG_C99);
    for (size_t i = 0; i < count; i++) {
        const uint8_t kind = entries[i].kind % LENGTH(kinds);
        const bool variable = kinds[kind].tag == DW_TAG_variable;
        ADD(out, uint8_t, kind);
        if (!kind)
            continue;
        const char *name = variable ? "v" : entries[i].shift & 0x80 ? "__r" : "own";
        buffer_append(out, name, strlen(name) + 1);
        ADD(out, uint32_t, offsets[entries[i].type % count]);
        if (variable)
            ADD(out, uint8_t, 1 + sizeof(uint64_t), DW_OP_addr);
        ADD(out, uint64_t, variable ? ADDRESS + i : number_of(entries[i]));
    }
    ADD(out, uint8_t, 0);
}

static MappedFile make_file(const FuzzedEntry *entries, size_t count) {
    static const char names[] = "\0.shstrtab\0.debug_abbrev\0.debug_info";
    Elf64_Shdr sections[4] = {{0},
                              {1, .sh_type = SHT_STRTAB},
                              {11, .sh_type = SHT_PROGBITS},
                              {25, .sh_type = SHT_PROGBITS}};
    const Elf64_Ehdr header = {
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
         __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof *sections,
        .e_shnum = LENGTH(sections),
        .e_shstrndx = 1};
    Buffer parts[LENGTH(sections)] = {{0}};
    buffer_append(&parts[1], names, sizeof names);
    add_abbreviations(&parts[2]);
    add_unit(entries, count, &parts[3]);
    const int descriptor = memfd_create("program", 0);
    size_t end = sizeof header + sizeof sections;
    for (size_t i = 1; i < LENGTH(sections); i++) {
        sections[i].sh_offset = end;
        sections[i].sh_size = parts[i].length;
        REQUIRE(pwrite(descriptor, parts[i].data, parts[i].length, (off_t)end) > 0);
        end += parts[i].length;
        buffer_free(&parts[i]);
    }
    REQUIRE(write(descriptor, &header, sizeof header) > 0 &&
            write(descriptor, sections, sizeof sections) > 0);
    return mapped_file_open(descriptor);
}

/* An element takes at least a byte, so the indexes cannot add up to more than the offset. */
static void require_sound_path(const VariableTypes *types, uint64_t variable, uint64_t offset) {
    Buffer path = {0};
    variable_types_field(types, variable, offset, &path);
    REQUIRE(path.length < PATH_LENGTH_MAX);
    for (const char *at = buffer_text(&path); *at;) {
        if (*at == '.') {
            REQUIRE(strncmp(at, ".own", strlen(".own")) == 0);
            at += 1 + strcspn(at + 1, ".[");
            continue;
        }
        char *end = NULL;
        const uint64_t index = strtoull(at + 1, &end, 10);
        REQUIRE(*at == '[' && *end == ']' && index <= offset);
        offset -= index;
        at = end + 1;
    }
    buffer_free(&path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const FuzzedEntry *entries = (const FuzzedEntry *)data;
    const size_t count =
        size / sizeof *entries < ENTRIES_MAX ? size / sizeof *entries : ENTRIES_MAX;
    MappedFile file = make_file(entries, count);
    SourceLines *lines = source_lines_open(&(TargetProcess){.directory = -1, .root = -1}, &file);
    VariableTypes *types = variable_types_open(lines);
    REQUIRE(types != NULL);
    for (size_t i = 0; i < count; i++)
        require_sound_path(types, ADDRESS + i, number_of(entries[i]));
    variable_types_close(types);
    source_lines_close(lines);
    mapped_file_close(&file);
    return 0;
}
