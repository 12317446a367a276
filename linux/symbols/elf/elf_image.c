#include "symbols/elf/elf_image.h"

#include <elf.h>
#include <string.h>

enum {
    NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
    SEGMENTS_MAX = 256,
};

static Elf64_Phdr segment_at(const ElfImage *image, size_t index) {
    Elf64_Phdr wide;
    Elf32_Phdr narrow;
    if (image->wide) {
        bytes_item(image->file, image->segments_at, index, &wide, sizeof wide);
        return wide;
    }
    bytes_item(image->file, image->segments_at, index, &narrow, sizeof narrow);
    return (Elf64_Phdr){.p_type = narrow.p_type,
                        .p_offset = narrow.p_offset,
                        .p_vaddr = narrow.p_vaddr,
                        .p_filesz = narrow.p_filesz};
}

static Elf64_Shdr section_at(const ElfImage *image, size_t index) {
    Elf64_Shdr wide = {0};
    Elf32_Shdr narrow;
    if (index >= image->section_count)
        return wide;
    if (image->wide) {
        bytes_item(image->file, image->sections_at, index, &wide, sizeof wide);
        return wide;
    }
    bytes_item(image->file, image->sections_at, index, &narrow, sizeof narrow);
    return (Elf64_Shdr){.sh_name = narrow.sh_name,
                        .sh_type = narrow.sh_type,
                        .sh_flags = narrow.sh_flags,
                        .sh_addr = narrow.sh_addr,
                        .sh_offset = narrow.sh_offset,
                        .sh_size = narrow.sh_size,
                        .sh_link = narrow.sh_link};
}

static bool symbol_at(const ElfImage *image, Bytes table, size_t index, Elf64_Sym *wide) {
    if (image->wide)
        return bytes_item(table, 0, index, wide, sizeof *wide);
    Elf32_Sym narrow;
    const bool found = bytes_item(table, 0, index, &narrow, sizeof narrow);
    *wide = (Elf64_Sym){.st_name = narrow.st_name,
                        .st_info = narrow.st_info,
                        .st_shndx = narrow.st_shndx,
                        .st_value = narrow.st_value,
                        .st_size = narrow.st_size};
    return found;
}

static Bytes contents(const ElfImage *image, Elf64_Shdr section) {
    return section.sh_type == SHT_NOBITS
               ? (Bytes){0}
               : bytes_slice(image->file, section.sh_offset, section.sh_size);
}

static uint16_t at_most(uint16_t count, size_t most) {
    return count < most ? count : (uint16_t)most;
}

bool elf_image_parse(Bytes file, ElfImage *image) {
    Elf64_Ehdr wide;
    Elf32_Ehdr narrow;
    *image = (ElfImage){0};
    if (!bytes_item(file, 0, 0, &wide, sizeof wide) || memcmp(wide.e_ident, ELFMAG, SELFMAG) != 0 ||
        wide.e_ident[EI_DATA] != NATIVE_ORDER)
        return false;
    memcpy(&narrow, &wide, sizeof narrow);
    const bool is_wide = wide.e_ident[EI_CLASS] == ELFCLASS64;
    *image = (ElfImage){
        .file = file,
        .wide = is_wide,
        .machine = wide.e_machine,
        .segments_at = is_wide ? wide.e_phoff : narrow.e_phoff,
        .sections_at = is_wide ? wide.e_shoff : narrow.e_shoff,
        .segment_count = at_most(is_wide ? wide.e_phnum : narrow.e_phnum, SEGMENTS_MAX),
        .section_count =
            at_most(is_wide ? wide.e_shnum : narrow.e_shnum, file.size / sizeof(Elf32_Shdr)),
        .names_section = is_wide ? wide.e_shstrndx : narrow.e_shstrndx,
    };
    return true;
}

bool elf_image_address(const ElfImage *image, uint64_t offset, uint64_t *address) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr segment = segment_at(image, i);
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

/* Among aliases, the name that a programmer would have written: `malloc`, not `__libc_malloc`. */
static uint32_t rank_of(Elf64_Sym symbol, const char *name, size_t room) {
    const size_t length = strnlen(name, room < 255 ? room : 255);
    return (symbol.st_size ? 1U << 10 : 0) | (name[0] != '_' ? 1U << 9 : 0) |
           (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL ? 1U << 8 : 0) | (uint32_t)(255 - length);
}

/* Assembly often leaves its labels untyped. Those that start with $ or . mark no routine. */
static bool is_code(Elf64_Sym symbol, Elf64_Shdr home, const char *name) {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && home.sh_flags & SHF_EXECINSTR && !strchr("$.", *name));
}

static bool is_variable(Elf64_Sym symbol, Elf64_Shdr home, const char *name) {
    (void)home, (void)name;
    return ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0;
}

typedef bool SymbolTest(Elf64_Sym symbol, Elf64_Shdr home, const char *name);

static void add_symbols(const ElfImage *image, Elf64_Shdr section, SymbolTest *is_wanted,
                        Symbols *symbols) {
    const Bytes table = contents(image, section);
    const Bytes names = contents(image, section_at(image, section.sh_link));
    Elf64_Sym symbol;
    for (size_t i = 0; symbol_at(image, table, i, &symbol); i++) {
        /* In the dynamic table the next symbol may be many hidden functions away. */
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size ||
            !names.data[symbol.st_name] || (!symbol.st_size && section.sh_type == SHT_DYNSYM))
            continue;
        const Elf64_Shdr home = section_at(image, symbol.st_shndx);
        if (!is_wanted(symbol, home, names.data + symbol.st_name))
            continue;
        /* On 32-bit Arm the lowest bit marks Thumb code. */
        const uint64_t start = image->machine == EM_ARM ? symbol.st_value & ~1ULL : symbol.st_value;
        const char *name = names.data + symbol.st_name;
        const size_t room = names.size - symbol.st_name;
        symbols_add(
            symbols,
            (Symbol){.start = start,
                     .end = symbol.st_size ? start + symbol.st_size : home.sh_addr + home.sh_size,
                     .name = name,
                     .name_length = room < UINT32_MAX ? (uint32_t)room : UINT32_MAX,
                     .rank = rank_of(symbol, name, room),
                     .unsized = !symbol.st_size});
    }
}

static Elf64_Shdr section_of_type(const ElfImage *image, uint32_t type) {
    for (size_t i = 0; i < image->section_count; i++)
        if (section_at(image, i).sh_type == type)
            return section_at(image, i);
    return (Elf64_Shdr){0};
}

void elf_image_symbols(const ElfImage *image, Symbols *symbols) {
    add_symbols(image, section_of_type(image, SHT_SYMTAB), is_code, symbols);
    add_symbols(image, section_of_type(image, SHT_DYNSYM), is_code, symbols);
}

void elf_image_variables(const ElfImage *image, Symbols *symbols) {
    add_symbols(image, section_of_type(image, SHT_SYMTAB), is_variable, symbols);
    add_symbols(image, section_of_type(image, SHT_DYNSYM), is_variable, symbols);
}

/* .eh_frame_hdr as linkers write it: this header, then a sorted table of entries. */
typedef struct {
    uint8_t version, frames_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
} UnwindHeader;

typedef struct {
    int32_t start, frame; /* From the header. */
} UnwindEntry;

typedef struct {
    uint32_t length, common;
    int32_t start; /* From this field. */
    uint32_t size;
} UnwindFrame;

enum { ENCODING_FORM = 0x0F, SIGNED_4 = 0x0B, UNSIGNED_4 = 0x03, SIGNED_4_FROM_HEADER = 0x3B };

static bool search_unwind_table(const ElfImage *image, Elf64_Phdr segment, uint64_t address,
                                uint64_t *start) {
    const Bytes table = bytes_slice(image->file, segment.p_offset, segment.p_filesz);
    UnwindHeader header;
    bytes_item(table, 0, 0, &header, sizeof header);
    if (header.version != 1 || (header.frames_encoding & ENCODING_FORM) != SIGNED_4 ||
        header.count_encoding != UNSIGNED_4 || header.table_encoding != SIGNED_4_FROM_HEADER)
        return false;
    UnwindEntry entry;
    size_t low = 0;
    for (size_t high = header.count; low + 1 < high;) {
        const size_t middle = low + (high - low) / 2;
        bytes_item(table, sizeof header, middle, &entry, sizeof entry);
        if (segment.p_vaddr + (uint64_t)entry.start <= address)
            low = middle;
        else
            high = middle;
    }
    UnwindFrame frame;
    bytes_item(table, sizeof header, low, &entry, sizeof entry);
    bytes_item(image->file, segment.p_offset + (uint64_t)entry.frame, 0, &frame, sizeof frame);
    *start = segment.p_vaddr + (uint64_t)entry.start;
    /* The two starts agree only if the frame has the usual encoding, so its size can be read. */
    return (int64_t)entry.frame + (int64_t)offsetof(UnwindFrame, start) + frame.start ==
               entry.start &&
           *start <= address && address - *start < frame.size;
}

bool elf_image_function_start(const ElfImage *image, uint64_t address, uint64_t *start) {
    for (size_t i = 0; i < image->segment_count; i++)
        if (segment_at(image, i).p_type == PT_GNU_EH_FRAME)
            return search_unwind_table(image, segment_at(image, i), address, start);
    return false;
}

static Elf64_Shdr section_named(const ElfImage *image, const char *name) {
    const Bytes names = contents(image, section_at(image, image->names_section));
    for (size_t i = 0; i < image->section_count; i++) {
        const Elf64_Shdr section = section_at(image, i);
        const Bytes found = bytes_slice(names, section.sh_name, strlen(name) + 1);
        if (found.data && memcmp(found.data, name, found.size) == 0)
            return section;
    }
    return (Elf64_Shdr){0};
}

Bytes elf_image_section(const ElfImage *image, const char *name) {
    return contents(image, section_named(image, name));
}

uint64_t elf_image_section_address(const ElfImage *image, const char *name) {
    return section_named(image, name).sh_addr;
}

Bytes elf_image_build_id(const ElfImage *image) {
    const Bytes note = elf_image_section(image, ".note.gnu.build-id");
    Elf64_Nhdr header;
    bytes_item(note, 0, 0, &header, sizeof header);
    if (header.n_type != NT_GNU_BUILD_ID || header.n_namesz != sizeof ELF_NOTE_GNU)
        return (Bytes){0};
    return bytes_slice(note, sizeof header + sizeof ELF_NOTE_GNU, header.n_descsz);
}
