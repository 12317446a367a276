#include "symbols/elf/elf_image.h"

#include <string.h>

enum {
    NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
    SEGMENTS_MAX = 256,
    DYNAMIC_ENTRIES_MAX = 4096,
    NOTES_MAX = 64,
};

Elf64_Phdr elf_image_segment_header(const ElfImage *image, size_t index) {
    Elf64_Phdr wide = {0};
    Elf32_Phdr narrow;
    if (index >= image->segment_count)
        return wide;
    if (image->wide) {
        bytes_item(image->file, image->segments_at, index, &wide, sizeof wide);
        return wide;
    }
    bytes_item(image->file, image->segments_at, index, &narrow, sizeof narrow);
    return (Elf64_Phdr){.p_type = narrow.p_type,
                        .p_flags = narrow.p_flags,
                        .p_offset = narrow.p_offset,
                        .p_vaddr = narrow.p_vaddr,
                        .p_filesz = narrow.p_filesz};
}

Elf64_Shdr elf_image_section_header(const ElfImage *image, size_t index) {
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
    return section.sh_type == SHT_NOBITS || section.sh_size > image->section_size_max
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
        .section_size_max = UINT64_MAX,
    };
    return true;
}

bool elf_image_address(const ElfImage *image, uint64_t offset, uint64_t *address) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

Bytes elf_image_bytes_at(const ElfImage *image, uint64_t address) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return bytes_from(bytes_slice(image->file, segment.p_offset, segment.p_filesz),
                              address - segment.p_vaddr);
    }
    return (Bytes){0};
}

static Elf64_Phdr segment_of_type(const ElfImage *image, uint32_t type) {
    for (size_t i = 0; i < image->segment_count; i++)
        if (elf_image_segment_header(image, i).p_type == type)
            return elf_image_segment_header(image, i);
    return (Elf64_Phdr){0};
}

/* What the dynamic segment points to with `tag`; empty if it has no such entry. */
static Bytes dynamic_table(const ElfImage *image, int64_t tag) {
    const Elf64_Phdr segment = segment_of_type(image, PT_DYNAMIC);
    const Bytes entries = bytes_slice(image->file, segment.p_offset, segment.p_filesz);
    for (size_t i = 0; i < DYNAMIC_ENTRIES_MAX; i++) {
        Elf64_Dyn wide;
        Elf32_Dyn narrow;
        bytes_item(entries, 0, i, &wide, sizeof wide);
        bytes_item(entries, 0, i, &narrow, sizeof narrow);
        const int64_t found = image->wide ? wide.d_tag : narrow.d_tag;
        if (found == tag)
            return elf_image_bytes_at(image, image->wide ? wide.d_un.d_ptr : narrow.d_un.d_ptr);
        if (found == DT_NULL)
            break;
    }
    return (Bytes){0};
}

/* Only a hash table tells how many dynamic symbols there are. In the GNU kind they end with the
 * chain of the highest bucket, whose last hash is odd. */
static size_t count_dynamic_symbols(const ElfImage *image) {
    uint32_t word = 0;
    if (bytes_item(dynamic_table(image, DT_HASH), 0, 1, &word, sizeof word))
        return word;
    const Bytes table = dynamic_table(image, DT_GNU_HASH);
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } header;
    bytes_item(table, 0, 0, &header, sizeof header);
    const uint64_t buckets = sizeof header + header.filter_words * (image->wide ? 8ULL : 4ULL);
    const uint64_t chains = buckets + (uint64_t)header.bucket_count * sizeof word;
    size_t last = 0;
    for (size_t i = 0; i < header.bucket_count && i < SYMBOLS_MAX &&
                       bytes_item(table, buckets, i, &word, sizeof word);
         i++)
        last = word > last ? word : last;
    for (; last >= header.first_symbol && last < SYMBOLS_MAX &&
           bytes_item(table, chains, last - header.first_symbol, &word, sizeof word);
         last++)
        if (word & 1)
            return last + 1;
    return 0;
}

static Elf64_Shdr section_of_type(const ElfImage *image, uint32_t type) {
    for (size_t i = 0; i < image->section_count; i++)
        if (elf_image_section_header(image, i).sh_type == type)
            return elf_image_section_header(image, i);
    return (Elf64_Shdr){0};
}

ElfSymbolTable elf_image_symbol_table(const ElfImage *image, uint32_t type) {
    const size_t entry_size = image->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    const Elf64_Shdr section = section_of_type(image, type);
    ElfSymbolTable table = {image, contents(image, section),
                            contents(image, elf_image_section_header(image, section.sh_link)),
                            .dynamic = type == SHT_DYNSYM};
    /* A separate debug file has the program's segments, but not what they point to. */
    if (table.dynamic && !section.sh_type && !section_of_type(image, SHT_SYMTAB).sh_type) {
        table.entries = bytes_slice(dynamic_table(image, DT_SYMTAB), 0,
                                    (uint64_t)count_dynamic_symbols(image) * entry_size);
        table.names = dynamic_table(image, DT_STRTAB);
    }
    table.count = table.entries.size / entry_size;
    table.count = table.count < SYMBOLS_MAX ? table.count : SYMBOLS_MAX;
    return table;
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

static bool read_symbol(const ElfSymbolTable *table, size_t index, SymbolTest *is_wanted,
                        Symbol *found) {
    const ElfImage *image = table->image;
    Elf64_Sym symbol;
    if (!symbol_at(image, table->entries, index, &symbol) || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_name >= table->names.size || !table->names.data[symbol.st_name])
        return false;
    const char *name = table->names.data + symbol.st_name;
    const size_t room = table->names.size - symbol.st_name;
    const Elf64_Shdr home = elf_image_section_header(image, symbol.st_shndx);
    if (!is_wanted(symbol, home, name))
        return false;
    /* On 32-bit Arm the lowest bit marks Thumb code. */
    const uint64_t start = image->machine == EM_ARM ? symbol.st_value & ~1ULL : symbol.st_value;
    const uint64_t end = symbol.st_size ? start + symbol.st_size
                         : table->dynamic && !home.sh_type
                             ? start + elf_image_bytes_at(image, start).size
                             : home.sh_addr + home.sh_size;
    *found = (Symbol){.start = start,
                      .end = end,
                      .name = name,
                      .name_length = room < UINT32_MAX ? (uint32_t)room : UINT32_MAX,
                      .rank = rank_of(symbol, name, room),
                      .unsized = !symbol.st_size};
    return start < end;
}

bool elf_image_function(const ElfSymbolTable *table, size_t index, Symbol *function) {
    return read_symbol(table, index, is_code, function);
}

static void add_symbols(const ElfImage *image, uint32_t type, SymbolTest *is_wanted,
                        Symbols *symbols) {
    const ElfSymbolTable table = elf_image_symbol_table(image, type);
    Symbol symbol;
    for (size_t i = 0; i < table.count; i++)
        if (read_symbol(&table, i, is_wanted, &symbol) && !(symbol.unsized && table.dynamic))
            symbols_add(symbols, symbol);
}

void elf_image_symbols(const ElfImage *image, Symbols *symbols) {
    add_symbols(image, SHT_SYMTAB, is_code, symbols);
    add_symbols(image, SHT_DYNSYM, is_code, symbols);
}

void elf_image_variables(const ElfImage *image, Symbols *symbols) {
    add_symbols(image, SHT_SYMTAB, is_variable, symbols);
    add_symbols(image, SHT_DYNSYM, is_variable, symbols);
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
    return search_unwind_table(image, segment_of_type(image, PT_GNU_EH_FRAME), address, start);
}

const char *elf_image_section_name(const ElfImage *image, Elf64_Shdr section) {
    const Bytes names = contents(image, elf_image_section_header(image, image->names_section));
    const char *name = bytes_string(bytes_from(names, section.sh_name));
    return name ? name : "";
}

static Elf64_Shdr section_named(const ElfImage *image, const char *name) {
    const Bytes names = contents(image, elf_image_section_header(image, image->names_section));
    for (size_t i = 0; i < image->section_count; i++) {
        const Elf64_Shdr section = elf_image_section_header(image, i);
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

static uint64_t padded(uint32_t size) {
    return ((uint64_t)size + 3) & ~3ULL;
}

static Bytes find_build_id(Bytes notes) {
    Elf64_Nhdr header;
    for (size_t i = 0; i < NOTES_MAX && bytes_item(notes, 0, 0, &header, sizeof header); i++) {
        const Bytes owner = bytes_slice(notes, sizeof header, header.n_namesz);
        const Bytes rest = bytes_from(notes, sizeof header + padded(header.n_namesz));
        if (header.n_type == NT_GNU_BUILD_ID && owner.size == sizeof ELF_NOTE_GNU &&
            memcmp(owner.data, ELF_NOTE_GNU, owner.size) == 0)
            return bytes_slice(rest, 0, header.n_descsz);
        notes = bytes_from(rest, padded(header.n_descsz));
    }
    return (Bytes){0};
}

Bytes elf_image_build_id(const ElfImage *image) {
    Bytes id = find_build_id(elf_image_section(image, ".note.gnu.build-id"));
    for (size_t i = 0; i < image->segment_count && !id.size; i++) {
        const Elf64_Phdr segment = elf_image_segment_header(image, i);
        if (segment.p_type == PT_NOTE)
            id = find_build_id(bytes_slice(image->file, segment.p_offset, segment.p_filesz));
    }
    return id;
}
