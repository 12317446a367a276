/* What the symbolizer needs from the bytes of an ELF file, 32-bit or 64-bit, in this machine's byte
 * order. No offset in the file is trusted. */
#pragma once

#include "symbols/elf/bytes.h"
#include "symbols/symbols.h"

#include <elf.h>

typedef struct {
    Bytes file;
    bool wide; /* 64-bit. */
    uint16_t machine;
    uint64_t segments_at, sections_at;
    uint16_t segment_count, section_count, names_section;
    uint64_t section_size_max; /* A larger section is taken to be empty. */
} ElfImage;

typedef struct {
    const ElfImage *image;
    Bytes entries, names;
    size_t count;
    bool dynamic; /* It has only what the file exports. */
} ElfSymbolTable;

/* On failure the image is empty, and the other functions find nothing in it. */
bool elf_image_parse(Bytes file, ElfImage *image);

/* The link-time address of the code at an offset in the file. */
bool elf_image_address(const ElfImage *image, uint64_t offset, uint64_t *address);

/* The bytes from a link-time address to the end of its segment. */
Bytes elf_image_bytes_at(const ElfImage *image, uint64_t address);

/* Both are zero past the last. */
Elf64_Phdr elf_image_segment_header(const ElfImage *image, size_t index);
Elf64_Shdr elf_image_section_header(const ElfImage *image, size_t index);
/* Empty if it has none. */
const char *elf_image_section_name(const ElfImage *image, Elf64_Shdr section);

/* `type` is SHT_SYMTAB or SHT_DYNSYM. The second is found without section headers too. */
ElfSymbolTable elf_image_symbol_table(const ElfImage *image, uint32_t type);
/* False unless that entry is a function. */
bool elf_image_function(const ElfSymbolTable *table, size_t index, Symbol *function);

/* Adds the functions of both symbol tables, without sorting. It leaves out exports with no size,
 * since the next one may be many hidden functions away. */
void elf_image_symbols(const ElfImage *image, Symbols *symbols);
/* The same for variables. */
void elf_image_variables(const ElfImage *image, Symbols *symbols);

/* The start of the function around `address` by the unwind table, which stripping leaves. */
bool elf_image_function_start(const ElfImage *image, uint64_t address, uint64_t *start);

/* Empty if there is none. */
Bytes elf_image_section(const ElfImage *image, const char *name);
uint64_t elf_image_section_address(const ElfImage *image, const char *name);
Bytes elf_image_build_id(const ElfImage *image);
