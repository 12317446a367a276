/* What the symbolizer needs from the bytes of an ELF file, 32-bit or 64-bit, in this machine's byte
 * order. No offset in the file is trusted. */
#pragma once

#include "symbols/elf/bytes.h"
#include "symbols/symbols.h"

typedef struct {
    Bytes file;
    bool wide; /* 64-bit. */
    uint16_t machine;
    uint64_t segments_at, sections_at;
    uint16_t segment_count, section_count, names_section;
} ElfImage;

/* On failure the image is empty, and the other functions find nothing in it. */
bool elf_image_parse(Bytes file, ElfImage *image);

/* The link-time address of the code at an offset in the file. */
bool elf_image_address(const ElfImage *image, uint64_t offset, uint64_t *address);

/* Adds the functions of both symbol tables, without sorting. */
void elf_image_symbols(const ElfImage *image, Symbols *symbols);
/* The same for variables. */
void elf_image_variables(const ElfImage *image, Symbols *symbols);

/* The start of the function around `address` by the unwind table, which stripping leaves. */
bool elf_image_function_start(const ElfImage *image, uint64_t address, uint64_t *start);

/* Empty if there is none. */
Bytes elf_image_section(const ElfImage *image, const char *name);
uint64_t elf_image_section_address(const ElfImage *image, const char *name);
Bytes elf_image_build_id(const ElfImage *image);
